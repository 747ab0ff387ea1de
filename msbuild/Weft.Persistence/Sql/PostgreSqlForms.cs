using System.Globalization;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Sql;

// All but bytes travels as text, which every provider treats alike. No setting of the session may change its meaning.

internal class PostgreSqlForm(Column column) : ColumnForm(column)
{
    /// <summary>The type of the column's parameters.</summary>
    protected virtual string Cast => Column.Cast ?? Column.Kind switch
    {
        ValueKind.Integer or ValueKind.TimeSpan => "bigint",
        ValueKind.Boolean => "boolean",
        ValueKind.Single => "real",
        ValueKind.Double => "double precision",
        ValueKind.Decimal => "numeric",
        ValueKind.Guid => "uuid",
        ValueKind.DateTime => "timestamp",
        ValueKind.DateTimeOffset => "timestamptz",
        ValueKind.Date => "date",
        ValueKind.Time => "time",
        _ => "text",
    };

    public sealed override string Selected(string name) => PostgreSqlReading.Selected(Column, name);

    public override string Parameter(string marker) =>
        Column.Kind == ValueKind.Bytes ? $"CAST({marker} AS bytea)" : $"CAST(CAST({marker} AS text) AS {Cast})";

    public override string Compared(string name) => Column.Kind == ValueKind.Char ? $"{name} COLLATE \"C\"" : name;

    public override object Encode(object value) => base.Encode(Truncated(value)) switch
    {
        long integer => integer.ToString(CultureInfo.InvariantCulture),
        double real => real.ToString("G17", CultureInfo.InvariantCulture),
        string time when Column.Kind == ValueKind.Time => time.Substring(0, Math.Min(time.Length, 15)),
        object other => other,
    };

    protected sealed override object Convert(object value) => PostgreSqlReading.Convert(Column, value);

    // The server would round to microseconds, and so past the largest value that .NET can read.
    private static object Truncated(object value) => value switch
    {
        DateTime time => time.AddTicks(-(time.Ticks % 10)),
        DateTimeOffset time => time.AddTicks(-(time.Ticks % 10)),
        _ => value,
    };
}

/// <summary>
/// A <c>timestamptz</c>, which is read and written in UTC, or a <c>timestamp</c> or <c>date</c>. As in Npgsql, the first and
/// the last value of a .NET type are the infinities. Weft 0.1 wrote them as they are, so queries find both.
/// </summary>
internal sealed class PostgreSqlMoment(Column column, bool isInstant) : PostgreSqlForm(column)
{
    protected override string Cast => isInstant ? "timestamptz" : PlainType;

    // Even for a DateTime in a date column, since a cast to a date would drop the time that a query compares.
    private string PlainType => Column.Kind == ValueKind.Date ? "date" : "timestamp";

    public override string Normalized(string name)
    {
        string moment = $"CAST({(isInstant ? $"{name} AT TIME ZONE 'UTC'" : name)} AS {PlainType})";
        (string first, string last) = ($"CAST('0001-01-01' AS {PlainType})", $"CAST('9999-12-31 23:59:59.999999' AS {PlainType})");
        return $"CASE WHEN {moment} < {first} THEN {first} WHEN {moment} > {last} THEN {last} ELSE {moment} END";
    }

    public override object Encode(object value)
    {
        DateTime moment = Moment(value);
        return moment == DateTime.MinValue ? "-infinity" : moment == DateTime.MaxValue ? "infinity" : Finite(moment);
    }

    public override void Compare(SqlText sql, string sign, object value)
    {
        DateTime moment = Moment(value);
        string first = moment == DateTime.MinValue ? "-infinity" : Finite(moment);
        string last = moment == DateTime.MaxValue ? "infinity" : Finite(moment);
        CompareWithRange(sql, sign, Column.ForValue(typeof(string), Cast), first, last);
    }

    private DateTime Moment(object value)
    {
        DateTime moment = Values.Moment(value);
        if (Column.Kind == ValueKind.Date && moment == DateTime.MaxValue.Date)
        {
            return DateTime.MaxValue;
        }

        bool isLocal = moment.Kind == DateTimeKind.Local && moment != DateTime.MinValue && moment != DateTime.MaxValue;
        return isInstant && isLocal ? moment.ToUniversalTime() : moment;
    }

    private string Finite(DateTime moment) =>
        moment.ToString("yyyy-MM-dd HH:mm:ss.ffffff", CultureInfo.InvariantCulture) + (isInstant ? "+00" : "");
}

/// <summary>A <c>timetz</c>, which Npgsql puts on the second day of the calendar, so that any offset fits.</summary>
internal sealed class PostgreSqlZonedTime(Column column) : PostgreSqlForm(column)
{
    protected override string Cast => "timetz";

    // To PostgreSQL, one instant with two offsets is two values.
    public override string Compared(string name) => $"(CAST(extract(epoch FROM {name}) * 1000000 AS bigint) * 10)";

    public override object Encode(object value) => ((DateTimeOffset)value).ToString("HH:mm:ss.ffffffzzz", CultureInfo.InvariantCulture);

    public override void Compare(SqlText sql, string sign, object value) =>
        sql.Compared(Column).Append(sign).Parameter(Column.AnyInteger, ((DateTimeOffset)value).UtcTicks - TimeSpan.TicksPerDay);
}

/// <summary>A <see cref="TimeSpan"/> in an <c>interval</c> or a <c>time</c>.</summary>
internal sealed class PostgreSqlInterval(Column column, bool isTimeOfDay) : PostgreSqlForm(column)
{
    private static readonly Column Interval = Column.ForValue(typeof(string), "interval");

    protected override string Cast => isTimeOfDay ? "time" : "interval";

    // In ticks, and by parts, because the epoch is a floating-point number before PostgreSQL 14.
    public override string Normalized(string name)
    {
        return $"(((({Part("day")} * 24 + {Part("hour")}) * 60 + {Part("minute")}) * 60000000 + {Part("microseconds")}) * 10)";

        string Part(string field) => $"CAST(extract({field} FROM CAST({name} AS interval)) AS numeric(20))";
    }

    public override object Encode(object value) => (TimeSpan)value switch
    {
        TimeSpan span when !isTimeOfDay => Text(span),
        { Ticks: TimeSpan.TicksPerDay } => "24:00:00",
        { Ticks: >= 0 and < TimeSpan.TicksPerDay } span => Clock(span),
        TimeSpan span => throw new PersistenceException(
            $"{Column.Purpose} is {span}, but {Column.Describe()} holds a time of day. Make that column an interval."),
    };

    public override void Compare(SqlText sql, string sign, object value) =>
        sql.Column(Column).Append(sign).Parameter(Interval, Text((TimeSpan)value));

    // With both signs, since what a lone one applies to depends on the IntervalStyle setting.
    private static string Text(TimeSpan span) => span.Ticks < 0 ? $"-{-span.Days} days -{Clock(span)}" : $"{span.Days} days {Clock(span)}";

    private static string Clock(TimeSpan span) => span.ToString(@"hh\:mm\:ss\.ffffff", CultureInfo.InvariantCulture);
}

/// <summary>A <c>money</c>, which compares with no other type.</summary>
internal sealed class PostgreSqlMoney(Column column) : PostgreSqlForm(column)
{
    protected override string Cast => "numeric";

    public override string Compared(string name) => $"CAST({name} AS numeric)";

    public override void Compare(SqlText sql, string sign, object value) =>
        sql.Compared(Column).Append(sign).Parameter(Column.ForValue(value.GetType()), value);
}

/// <summary>A <see cref="double"/> in a <c>real</c>. It loads as the shortest number that fits, so it must compare as that.</summary>
internal sealed class PostgreSqlWidenedFloat(Column column) : PostgreSqlForm(column)
{
    public override string Compared(string name) => Parameter(name);
}

/// <summary>A <see cref="char"/> in a <c>char(1)</c>, where NUL and a space are both a blank. That has always loaded as NUL.</summary>
internal sealed class PostgreSqlPaddedChar(Column column) : PostgreSqlForm(column)
{
    public override string Compared(string name) => base.Compared(Selected(name));

    public override object Encode(object value) => value is not ' ' ? base.Encode(value) : throw new PersistenceException(
        $"{Column.Purpose} is a space, which {Column.Describe()} takes for padding, so it would load as '\\0'. " +
        "Use '\\0' for a blank, or make the column a varchar(1).");

    public override void Compare(SqlText sql, string sign, object value) =>
        sql.Compared(Column).Append(sign).Parameter(Column.ForValue(typeof(char)), value);
}
