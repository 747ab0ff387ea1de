using System.Globalization;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Sql;

// A column of SQLite can hold a value in Weft's own form or in one of Microsoft.Data.Sqlite's, even side by side.

/// <summary>What SQLite turns a column's values into, where it can.</summary>
internal enum Affinity
{
    /// <summary>With the columns that convert nothing.</summary>
    Text,
    Numeric,
    Integer,
    Real,
}

internal class SqliteForm(Column column) : ColumnForm(column)
{
    // The plus changes no value, but hides the declared type, by which some providers convert.
    public override string Selected(string name) => Column == (Column.Table as Table)?.Version ? $"coalesce({name}, 0)" : "+" + name;

    public override string Parameter(string marker) => marker;

    // Decimals are stored as text, to keep every digit.
    public override string Compared(string name) => Column.Kind == ValueKind.Decimal ? $"CAST({name} AS NUMERIC)" : name;

    /// <summary>Of an ISO date, in UTC. SQLite's date functions would round the fraction to milliseconds, so they do not get it.</summary>
    protected static string TicksOfText(string name)
    {
        string rest = $"substr({name}, 20)";
        string whole = $"iif({rest} LIKE '.%', substr({name}, 1, 19) || ltrim({rest}, '.0123456789'), {name})";
        return $"((strftime('%s', {whole}) + 62135596800) * 10000000 + iif({rest} LIKE '.%', CAST(round({rest} * 10000000) AS INTEGER), 0))";
    }
}

/// <summary>
/// Depends on the column's declared type, and asks for it only when it matters. That can be amid the rows of a query, which
/// SQLite allows.
/// </summary>
internal abstract class SqliteDeclaredForm(Column column, Catalog catalog) : SqliteForm(column)
{
    private Affinity? affinity;

    protected Affinity Affinity
    {
        get
        {
            Affinity found = affinity ?? AffinityOf(catalog.Find(Column)?.Type.ToUpperInvariant() ?? "");
            affinity = catalog.IsGuessing ? affinity : found;
            return found;
        }
    }

    protected Catalog Catalog => catalog;

    /// <summary>By SQLite's rules, except that an INTERVAL was not meant to be an integer.</summary>
    private static Affinity AffinityOf(string type)
    {
        return Has("INTERVAL") ? Affinity.Numeric
            : Has("INT") ? Affinity.Integer
            : Has("CHAR", "CLOB", "TEXT", "BLOB") || type.Length == 0 ? Affinity.Text
            : Has("REAL", "FLOA", "DOUB") ? Affinity.Real
            : Affinity.Numeric;

        bool Has(params string[] parts) => parts.Any(type.Contains);
    }
}

internal sealed class SqliteGuid(Column column) : SqliteForm(column)
{
    public override object Encode(object value) => (value, Column.Guids) switch
    {
        (Guid guid, GuidForm.Upper) => guid.ToString().ToUpperInvariant(),
        (Guid guid, GuidForm.Bytes) => guid.ToByteArray(),
        _ => base.Encode(value),
    };

    public override void Compare(SqlText sql, string sign, object value) => sql.Column(Column).Append(sign).Parameter(Column, value);

    // No key, reference or query would find a Guid in another form.
    protected override object Convert(object value)
    {
        object guid = base.Convert(value);
        bool isFit = value is Array ? Column.Guids == GuidForm.Bytes : value.Equals(Encode(guid));
        return isFit ? guid : throw new PersistenceException(
            $"The Guid {guid} in {Column.Describe()} is not in the mapping's form. Set sqliteGuids on <mapping> " +
            "to \"upper\", \"lower\" or \"bytes\", as the database has them all, or correct the row.");
    }
}

/// <summary>A <see cref="ulong"/>: its digits, or the <see cref="long"/> with the same bits where SQLite would round them.</summary>
internal sealed class SqliteUnsigned(Column column, Catalog catalog) : SqliteDeclaredForm(column, catalog)
{
    public override string Compared(string name) =>
        $"(CAST({name} AS NUMERIC) + iif(CAST({name} AS NUMERIC) < 0, 18446744073709551616.0, 0))";

    public override object Encode(object value) => Affinity is Affinity.Integer or Affinity.Numeric ? Signed(value) : base.Encode(value);

    public override void Compare(SqlText sql, string sign, object value)
    {
        if (sign != " = " || Type.GetTypeCode(value.GetType()) != TypeCode.UInt64)
        {
            base.Compare(sql, sign, value);
            return;
        }

        sql.Column(Column).Append(" IN (").Parameter(Column.AnyText, base.Encode(value))
            .Append(", ").Parameter(Column.AnyInteger, Signed(value)).Append(")");
    }

    protected override object Convert(object value) => base.Convert(value switch
    {
        long bits => unchecked((ulong)bits),
        string text when long.TryParse(text, NumberStyles.Integer, CultureInfo.InvariantCulture, out long bits) => unchecked((ulong)bits),
        _ => value,
    });

    private static long Signed(object value) => unchecked((long)System.Convert.ToUInt64(value, CultureInfo.InvariantCulture));
}

/// <summary>Text, or the character's number where SQLite would turn a digit into a number.</summary>
internal sealed class SqliteChar(Column column, Catalog catalog) : SqliteDeclaredForm(column, catalog)
{
    /// <summary>A number up to this may be a digit that was stored as text, as Weft 0.1 did, so it is neither read nor written.</summary>
    private const int LastDigit = 9;

    private bool IsNumber => Affinity is Affinity.Integer or Affinity.Numeric;

    public override string Compared(string name) => IsNumber ? Normalized(name) : name;

    public override string Normalized(string name) =>
        $"iif(typeof({name}) IN ('integer', 'null'), {name}, coalesce(unicode({name}), 0))";

    public override object Encode(object value) => IsNumber && (char)value > LastDigit ? (long)(char)value : base.Encode(value);

    public override void Compare(SqlText sql, string sign, object value)
    {
        // The character zero is an empty text, or a NUL.
        if (IsNumber || value is '\0')
        {
            sql.Normalized(Column).Append(sign).Parameter(Column.AnyInteger, (long)(char)value);
        }
        else
        {
            base.Compare(sql, sign, value);
        }
    }

    protected override object Convert(object value) => value is long number and > LastDigit && IsNumber ? checked((char)number) : base.Convert(value);
}

/// <summary>A time of day, whose fraction may end in zeros or not.</summary>
internal sealed class SqliteTime(Column column) : SqliteForm(column)
{
    public override string Normalized(string name) => $"substr({name} || substr('00:00:00.0000000', length({name}) + 1), 1, 16)";

    public override object Encode(object value) => base.Encode(value) is string { Length: > 8 } ? Padded(value) : base.Encode(value);

    public override void Compare(SqlText sql, string sign, object value) =>
        CompareWithRange(sql, sign, Column.AnyText, (string)base.Encode(value), Padded(value));

    private static string Padded(object value) => ((IFormattable)value).ToString("HH:mm:ss.fffffff", CultureInfo.InvariantCulture);
}

/// <summary>A date. Its text does not sort if it has an offset, or stands among Julian day numbers.</summary>
internal sealed class SqliteMoment(Column column, Catalog catalog) : SqliteDeclaredForm(column, catalog)
{
    /// <summary>The Julian day of <see cref="DateTime.MinValue"/>.</summary>
    private const double FirstDay = 1721425.5;
    private const double MillisecondsPerDay = 86_400_000;

    private bool IsJulian => Affinity == Affinity.Real;

    /// <summary>So that an index serves the order of Weft's own columns. One of another type is some other program's, in any form.</summary>
    private bool SortsAsText => Column.Kind != ValueKind.DateTimeOffset && Affinity == Affinity.Text;

    public override string Compared(string name) => SortsAsText ? name : Normalized(name);

    public override string Normalized(string name) => IsJulian
        ? $"iif(typeof({name}) = 'real', CAST(round(({name} - 1721425.5) * 86400000) AS INTEGER) * 10000, {TicksOfText(name)})"
        : TicksOfText(name);

    public override object Encode(object value) =>
        IsJulian && Values.Moment(value).Ticks is long ticks && ticks % TimeSpan.TicksPerMillisecond == 0
            ? ((ticks / TimeSpan.TicksPerMillisecond) + (FirstDay * MillisecondsPerDay)) / MillisecondsPerDay
            : base.Encode(value);

    public override void Compare(SqlText sql, string sign, object value)
    {
        // No offset is as much as a day, so an index can find the rows that are worth a closer look.
        DateTime moment = Values.Moment(value);
        if (!IsJulian && !sign.Contains("<") && moment > DateTime.MinValue.AddDays(1))
        {
            sql.Column(Column).Append(" >= ").Parameter(Column.AnyText, Day(moment.AddDays(-1))).Append(" AND ");
        }

        if (!IsJulian && !sign.Contains(">") && moment < DateTime.MaxValue.AddDays(-2))
        {
            sql.Column(Column).Append(" < ").Parameter(Column.AnyText, Day(moment.AddDays(2))).Append(" AND ");
        }

        // Nor do those that are days away need that look.
        sql.Append("(");
        if (!IsJulian && sign != " = " && moment > DateTime.MinValue.AddDays(1) && moment < DateTime.MaxValue.AddDays(-2))
        {
            bool isAfter = sign.Contains(">");
            sql.Column(Column).Append(isAfter ? " >= " : " < ").Parameter(Column.AnyText, Day(moment.AddDays(isAfter ? 2 : -1))).Append(" OR ");
        }

        // A DateOnly loads without the time that its text may have.
        sql.Normalized(Column).Append(Column.Kind == ValueKind.Date ? $" / {TimeSpan.TicksPerDay} * {TimeSpan.TicksPerDay}" : "")
            .Append(sign).Parameter(Column.AnyInteger, moment.Ticks).Append(")");

        static string Day(DateTime moment) => moment.ToString("yyyy-MM-dd", CultureInfo.InvariantCulture);
    }

    protected override object Convert(object value) => value is double day && IsJulian
        ? Values.OfMoment(Column, new DateTime(checked((long)Math.Round((day - FirstDay) * MillisecondsPerDay) * TimeSpan.TicksPerMillisecond)))
        : base.Convert(value);
}
