using System.Globalization;
using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;

namespace Weft.Persistence.Querying;

/// <summary>
/// The forms in which SQL computes, whatever a column's own is. Dates and times are ticks, a <c>char</c> is its number, and
/// a <c>float</c> is a <c>double</c>.
/// </summary>
internal static class Canonical
{
    private const int MostUsualPlaces = 16;

    private static readonly CultureInfo Invariant = CultureInfo.InvariantCulture;
    private static readonly Column Truth = Column.ForValue(typeof(bool));
    private static readonly Column Real = Column.ForValue(typeof(double));
    private static readonly Column Exact = Column.ForValue(typeof(decimal));
    private static readonly Column Id = Column.ForValue(typeof(Guid));
    private static readonly Column Bytes = Column.ForValue(typeof(byte[]));

    public static Column ColumnOf(SqlNode node) => node.Kind switch
    {
        null => throw new Refusal($"a {node.Type.Name} cannot be sent to the database"),
        ValueKind.Boolean => Truth,
        ValueKind.Single or ValueKind.Double => Real,
        ValueKind.Decimal => Exact,
        ValueKind.Text => Column.AnyText,
        ValueKind.Guid => Id,
        ValueKind.Bytes => Bytes,
        _ => Column.AnyInteger,
    };

    /// <summary>NaN is NULL, which also equals nothing.</summary>
    public static object? Encode(object? value) => value switch
    {
        null or double.NaN or float.NaN => null,
        char letter => (long)letter,
        TimeSpan span => span.Ticks,
        _ => Column.KindOf(value.GetType()) switch
        {
            ValueKind.DateTime or ValueKind.DateTimeOffset or ValueKind.Date => Values.Moment(value).Ticks,
            ValueKind.Time => TimeSpan.Parse(((IFormattable)value).ToString("HH:mm:ss.fffffff", Invariant), Invariant).Ticks,
            _ => value,
        },
    };

    /// <summary>A value of a column or of the query, as the type that it was cast to.</summary>
    public static object? Cast(object? value, Type type, Dialect dialect) =>
        value is null || type.IsInstanceOfType(value) ? value : Decode(Encode(value) ?? value, type, dialect);

    public static object Decode(object value, Type type, Dialect dialect) => Column.KindOf(type) switch
    {
        ValueKind.Text => Convert.ToString(value, Invariant),
        ValueKind.Boolean => value is "true" || (value is not "false" && Convert.ToInt64(value, Invariant) != 0),
        ValueKind.Single or ValueKind.Double => Convert.ChangeType(dialect.PlainForm(Real).Decode(value), type, Invariant),
        ValueKind.Decimal => Number(value is string text ? Decimal(text) : Convert.ToDecimal(value, Invariant), type),
        ValueKind.Guid => Guid.Parse((string)value),
        ValueKind.Bytes => value,
        ValueKind.DateTime => new DateTime(Convert.ToInt64(value, Invariant)),
        ValueKind.DateTimeOffset => new DateTimeOffset(Convert.ToInt64(value, Invariant), TimeSpan.Zero),
        ValueKind.TimeSpan => new TimeSpan(Convert.ToInt64(value, Invariant)),
        ValueKind.Date => Values.OfMoment(Column.ForValue(type), new DateTime(Convert.ToInt64(value, Invariant))),
        ValueKind.Time => Values.TimeOfDay(Convert.ToInt64(value, Invariant)),
        _ => Number(Convert.ToInt64(value, Invariant), type),
    };

    /// <summary>Reads terms to add, with spaces between them. After them can come <c>:places</c> to round to, and <c>/divisor</c>.</summary>
    public static decimal Decimal(string text)
    {
        string[] quotient = text.Split('/');
        string[] rounding = quotient[0].Split(':');
        decimal sum = rounding[0].Split(' ').Sum(Term);
        sum = rounding.Length > 1 ? Math.Round(sum, Math.Min(28, int.Parse(rounding[1], Invariant))) : sum;
        return quotient.Length > 1 ? sum / Term(quotient[1]) : sum;

        // So many places come from a division or a column's type, and not from the value.
        static decimal Term(string term) => decimal.Parse(
            term.IndexOf('.') is int point and >= 0 && term.Length - point > MostUsualPlaces && !term.Contains("e") ? term.TrimEnd('0') : term,
            NumberStyles.Float,
            Invariant);
    }

    private static object Number(object number, Type type)
    {
        object narrow = Convert.ChangeType(number, Type.GetTypeCode(type), Invariant);
        return type.IsEnum ? Enum.ToObject(type, narrow) : narrow;
    }
}
