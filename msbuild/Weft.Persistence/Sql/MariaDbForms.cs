using System.Globalization;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Sql;

// All but bytes and floating-point numbers is selected as text. Providers would make a Guid of any char(36) and a bool of any tinyint(1), as their options say.

internal class MariaDbForm(Column column) : ColumnForm(column)
{
    /// <summary>With this many places, a column's scale says nothing about its values'.</summary>
    private const int MostPlaces = 28;

    public override string Selected(string name) => Column.Kind switch
    {
        ValueKind.Bytes => name,

        // The sums turn a bit into its number, and give a float all of its digits. MySQL would cut the text of a long double short.
        ValueKind.Boolean => $"CAST({name} + 0 AS char)",
        ValueKind.Single or ValueKind.Double => $"({name} + 0e0)",
        _ => $"CAST({name} AS char)",
    };

    // Text would compare with a decimal as a floating-point number.
    public override string Parameter(string marker) => Column.Kind switch
    {
        ValueKind.Decimal => $"CAST({marker} AS decimal(65, 30))",
        ValueKind.Single or ValueKind.Double => $"({marker} + 0e0)",
        ValueKind.DateTime or ValueKind.DateTimeOffset => $"CAST({marker} AS datetime(6))",
        ValueKind.Date => $"CAST({marker} AS date)",
        ValueKind.Time => $"CAST({marker} AS time(6))",
        _ => marker,
    };

    // MySQL would round to microseconds, and so past the largest value that .NET can read.
    public override object Encode(object value) => Column.Kind switch
    {
        ValueKind.DateTime or ValueKind.DateTimeOffset => Values.Moment(value).ToString("yyyy-MM-dd HH:mm:ss.ffffff", CultureInfo.InvariantCulture),
        ValueKind.Time => ((IFormattable)value).ToString("HH:mm:ss.ffffff", CultureInfo.InvariantCulture),
        ValueKind.Single or ValueKind.Double => base.Encode(value) is double real && !double.IsInfinity(real)
            ? real.ToString("G17", CultureInfo.InvariantCulture)
            : throw new PersistenceException(
                $"The value for {Column.Purpose} is NaN or infinite, which MariaDB and MySQL cannot hold. Use null, or a finite number."),
        _ => base.Encode(value),
    };

    public override void Compare(SqlText sql, string sign, object value)
    {
        if (value is double.PositiveInfinity or float.PositiveInfinity or double.NegativeInfinity or float.NegativeInfinity)
        {
            bool isTrue = sign.Contains(System.Convert.ToDouble(value, CultureInfo.InvariantCulture) > 0 ? "<" : ">");
            sql.Column(Column).Append(isTrue ? " IS NOT NULL" : " < NULL");
            return;
        }

        base.Compare(sql, sign, value);
    }

    protected override object Convert(object value) => (Column.Kind, value) switch
    {
        (ValueKind.TimeSpan, string text) when text.Contains(":") => MariaDbTime.Parse(text),
        (ValueKind.Decimal, string text) when text.IndexOf('.') is int point and >= 0 && text.Length - point > MostPlaces =>
            base.Convert(text.TrimEnd('0').TrimEnd('.')),
        _ => base.Convert(value),
    };
}

/// <summary>Compares by its bytes in UTF-8, since the usual collations ignore case, accents and spaces at the end.</summary>
internal sealed class MariaDbText(Column column) : MariaDbForm(column)
{
    public override string Compared(string name) => $"CAST(CONVERT({name} USING utf8mb4) AS binary)";

    public override void Compare(SqlText sql, string sign, object value)
    {
        // An index serves only the comparison by the column's own collation, which finds at least these rows.
        if (sign == " = ")
        {
            sql.Equal(Column, value).Append(" AND ");
        }

        base.Compare(sql, sign, value);
    }
}

/// <summary>A <see cref="TimeSpan"/> in a <c>time</c>, whose hours go on past a day.</summary>
internal sealed class MariaDbTime(Column column) : MariaDbForm(column)
{
    private const long MostTicks = (839 * TimeSpan.TicksPerHour) - TimeSpan.TicksPerSecond;

    public static TimeSpan Parse(string text)
    {
        int colon = text.IndexOf(':');
        long hours = Math.Abs(long.Parse(text.Substring(0, colon), CultureInfo.InvariantCulture));
        long ticks = (hours * TimeSpan.TicksPerHour) + TimeSpan.Parse("00" + text.Substring(colon), CultureInfo.InvariantCulture).Ticks;
        return new TimeSpan(text[0] == '-' ? -ticks : ticks);
    }

    public override string Compared(string name) =>
        $"(IF({name} < CAST('00:00' AS time), -10, 10) * (((HOUR({name}) * 60 + MINUTE({name})) * 60 + SECOND({name})) * 1000000 + MICROSECOND({name})))";

    public override object Encode(object value) => (TimeSpan)value is { Ticks: >= -MostTicks and <= MostTicks } span
        ? FormattableString.Invariant($@"{(span.Ticks < 0 ? "-" : "")}{Math.Abs(span.Ticks) / TimeSpan.TicksPerHour:00}:{span:mm\:ss\.ffffff}")
        : throw new PersistenceException($"{Column.Purpose} is {value}, but {Column.Describe()} holds less than 839 hours. Make it a bigint, for the ticks.");

    public override void Compare(SqlText sql, string sign, object value) =>
        sql.Compared(Column).Append(sign).Parameter(Column.AnyInteger, ((TimeSpan)value).Ticks);
}
