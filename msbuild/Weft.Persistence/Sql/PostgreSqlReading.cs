using System.Globalization;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Sql;

/// <summary>
/// Selects a column of any type as text that no setting of the session changes. The statement itself tells the types apart,
/// so loading needs no question to the catalog. Each branch must be valid for every type that the member fits.
/// </summary>
internal static class PostgreSqlReading
{
    /// <summary>Comes before the hexadecimal digits of a value's binary form.</summary>
    private const string Binary = "#";

    public static string Selected(Column column, string name)
    {
        string text = $"CAST({name} AS text)";
        return column.Kind switch
        {
            ValueKind.Bytes => name,
            ValueKind.DateTime => Choice(name, "timestamptz", InUtc($"CAST({name} AS timestamptz)"), Json($"CAST({name} AS timestamp)")),

            // A type that the mapping names may be text, which has no zone, or timetz, which has no cast to timestamptz.
            ValueKind.DateTimeOffset =>
                Choice(name, "timestamptz", InUtc(column.Cast is null ? name : $"CAST({Json(name)} AS timestamptz)"), Json(name)),
            ValueKind.Date or ValueKind.Time => Json(name),
            ValueKind.TimeSpan => Choice(name, "interval,time", Bits($"interval_send(CAST({text} AS interval))"), text),

            // The text of money depends on the server's locale.
            ValueKind.Decimal => Choice(name, "money", $"CAST(CAST(CAST({text} AS money) AS numeric) AS text)", text),

            // The text loses digits where the extra_float_digits setting is zero.
            ValueKind.Single or ValueKind.Double => Choice(
                name, column.Kind == ValueKind.Single ? "float4,float8" : "float8", Bits($"float8send(CAST({name} AS float8))"), text),
            _ => text,
        };
    }

    public static object Convert(Column column, object value) => (column.Kind, value) switch
    {
        (ValueKind.DateTime or ValueKind.DateTimeOffset or ValueKind.Date, string text) => Moment(column, text),
        (ValueKind.TimeSpan, string text) when IsBinary(text) => Interval(column, text),
        (ValueKind.Single or ValueKind.Double, string text) when IsBinary(text) =>
            Values.FromDatabase(column, BitConverter.Int64BitsToDouble(Int64At(text, 0))),
        _ => Values.FromDatabase(column, value),
    };

    // COALESCE turns a domain into its base type.
    private static string Choice(string name, string types, string then, string otherwise) =>
        $"CASE WHEN pg_typeof(COALESCE({name}, NULL)) = ANY (CAST('{{{types}}}' AS regtype[])) THEN {then} ELSE {otherwise} END";

    /// <summary>The one form of dates and times that the DateStyle setting leaves alone.</summary>
    private static string Json(string expression) => $"btrim(CAST(to_json({expression}) AS text), '\"')";

    // In the session's zone, an early date has an offset with seconds, which .NET cannot read.
    private static string InUtc(string instant) => Json($"{instant} AT TIME ZONE 'UTC'") + " || 'Z'";

    private static string Bits(string bytes) => $"'{Binary}' || encode({bytes}, 'hex')";

    private static bool IsBinary(string text) => text.StartsWith(Binary, StringComparison.Ordinal);

    private static long Int64At(string text, int offset) => System.Convert.ToInt64(text.Substring(Binary.Length + (2 * offset), 16), 16);

    private static object Moment(Column column, string text)
    {
        // Weft 0.1 stored the first and the last value in the session's zone, which can put them just beyond the range.
        if (StartsWith("-infinity") || (StartsWith("0001-12-31T") && text.Contains(" BC")))
        {
            return Values.OfMoment(column, DateTime.MinValue);
        }

        if (StartsWith("infinity") || StartsWith("10000-01-01T"))
        {
            return Values.OfMoment(column, DateTime.MaxValue);
        }

        bool isZonedTime = column.Kind == ValueKind.DateTimeOffset && text.IndexOf(':') == 2;
        return isZonedTime ? DateTimeOffset.Parse($"0001-01-02T{text}", CultureInfo.InvariantCulture) : Values.FromDatabase(column, text);

        bool StartsWith(string start) => text.StartsWith(start, StringComparison.Ordinal);
    }

    /// <summary>From eight bytes of microseconds, four of days and four of months.</summary>
    private static TimeSpan Interval(Column column, string text)
    {
        (long microseconds, long dates) = (Int64At(text, 0), Int64At(text, 8));
        (int days, int months) = ((int)(dates >> 32), unchecked((int)dates));
        decimal ticks = (microseconds * 10m) + ((decimal)days * TimeSpan.TicksPerDay);
        return months == 0 && ticks is >= long.MinValue and <= long.MaxValue ? new TimeSpan((long)ticks) : throw new PersistenceException(
            $"An interval in {column.Describe()} is not a {column.Type}, as {column.Purpose} is: " +
            (months == 0 ? "it is too long. Correct the row." : "it has months or years, whose length varies. Store it as days."));
    }
}
