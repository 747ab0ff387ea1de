using System.Diagnostics.CodeAnalysis;
using System.Globalization;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Sql;

/// <summary>
/// Between .NET values and the four types that every provider passes on unchanged: long, double, string and byte[].
/// The text forms are those that both databases' own date functions read.
/// </summary>
internal static class Values
{
    private const string DateAndTime = "yyyy-MM-dd HH:mm:ss.FFFFFFF";

    private static readonly CultureInfo Invariant = CultureInfo.InvariantCulture;

    public static object ToDatabase(Column column, object value) => column.Kind switch
    {
        ValueKind.Integer or ValueKind.Boolean => value switch
        {
            long => value,
            int narrow => (long)narrow,
            _ => Convert.ToInt64(value, Invariant),
        },
        ValueKind.Double when value is double and not double.NaN => value,
        ValueKind.Single or ValueKind.Double => Convert.ToDouble(value, Invariant) is double real and not double.NaN ? real : "NaN",
        ValueKind.Decimal => Convert.ToDecimal(value, Invariant).ToString(Invariant),
        ValueKind.Text => Storable(column, (string)value),
        ValueKind.Char => (char)value == '\0' ? "" : Storable(column, value.ToString()),
        ValueKind.Guid => value.ToString(),
        ValueKind.DateTime => ((DateTime)value).ToString(DateAndTime, Invariant),
        ValueKind.DateTimeOffset => ((DateTimeOffset)value).ToUniversalTime().ToString(DateAndTime + "zzz", Invariant),
        ValueKind.TimeSpan => ((TimeSpan)value).Ticks,
        ValueKind.Date => ((IFormattable)value).ToString("yyyy-MM-dd", Invariant),
        ValueKind.Time => ((IFormattable)value).ToString("HH:mm:ss.FFFFFFF", Invariant),
        _ => value,
    };

    /// <summary>Of a value of one of the three types that have a date. An offset is taken off.</summary>
    public static DateTime Moment(object value) => value switch
    {
        DateTime moment => moment,
        DateTimeOffset moment => moment.UtcDateTime,
        _ => DateTime.Parse(((IFormattable)value).ToString("yyyy-MM-dd", Invariant), Invariant),
    };

    public static object TimeOfDay(long ticks) => Activator.CreateInstance(Newer.TimeOnly, ticks);

    public static object OfMoment(Column column, DateTime moment) => column.Kind switch
    {
        ValueKind.DateTime => (object)moment,
        ValueKind.DateTimeOffset => new DateTimeOffset(moment.Ticks, TimeSpan.Zero),
        _ => Activator.CreateInstance(Newer.DateOnly, moment.Year, moment.Month, moment.Day),
    };

    private static string Storable(Column column, string text)
    {
        for (int at = 0; at < text.Length; at++)
        {
            if (text[at] == '\0' || (char.IsSurrogate(text[at]) && !char.IsSurrogatePair(text, at++)))
            {
                throw new PersistenceException(
                    $"The text for {column.Purpose} has a NUL character or half of a surrogate pair, which SQL text " +
                    "cannot hold. Remove it, or use bytes.");
            }
        }

        return text;
    }

    public static object FromDatabase(Column column, object value) => column.Kind switch
    {
        ValueKind.Integer => Integer(column, value),
        ValueKind.Text => value as string ?? ((IFormattable)value).ToString(null, Invariant),
        ValueKind.Double => value is double ? value : Convert.ToDouble(value, Invariant),
        ValueKind.Single => Convert.ToSingle(value, Invariant),
        ValueKind.Boolean => value is "true" || (value is not "false" && Convert.ToInt64(value, Invariant) != 0),
        ValueKind.Decimal when column.Code == TypeCode.Decimal => Decimal(value),
        ValueKind.Decimal => Integer(column, Decimal(value)),
        ValueKind.Char => value is "" ? '\0' : char.Parse((string)value),
        ValueKind.Guid => value is byte[] bytes ? new Guid(bytes) : Guid.Parse((string)value),
        ValueKind.DateTime => DateTime.Parse((string)value, Invariant, DateTimeStyles.AdjustToUniversal),
        ValueKind.DateTimeOffset => WithOffset(value).ToUniversalTime(),
        ValueKind.TimeSpan => new TimeSpan(Convert.ToInt64(value, Invariant)),
        ValueKind.Date => OfMoment(column, WithOffset(value).DateTime),
        ValueKind.Time => TimeSpan.Parse((string)value, Invariant).Ticks is long ticks and >= 0 and < TimeSpan.TicksPerDay
            ? TimeOfDay(ticks)
            : throw new OverflowException("It is not a time of day."),
        _ => (byte[])value,
    };

    private static object Integer(Column column, object value)
    {
        if (value is double fraction && fraction != Math.Floor(fraction))
        {
            throw new FormatException("It is not a whole number.");
        }

        object number = Convert.ChangeType(value, column.Code, Invariant);
        return column.IsEnum ? Enum.ToObject(column.Type, number) : number;
    }

    private static decimal Decimal(object value) =>
        value is string text ? decimal.Parse(text, NumberStyles.Float, Invariant) : Convert.ToDecimal(value, Invariant);

    private static DateTimeOffset WithOffset(object value) =>
        DateTimeOffset.Parse((string)value, Invariant, DateTimeStyles.AssumeUniversal);

    /// <summary>.NET Standard 2.0 has neither. Naming them has the trimmer keep their constructors.</summary>
    private static class Newer
    {
        [DynamicallyAccessedMembers(DynamicallyAccessedMemberTypes.PublicConstructors)]
        public static readonly Type? DateOnly = Type.GetType("System.DateOnly");

        [DynamicallyAccessedMembers(DynamicallyAccessedMemberTypes.PublicConstructors)]
        public static readonly Type? TimeOnly = Type.GetType("System.TimeOnly");
    }
}
