using System.Globalization;
using Weft.Persistence.Generated;
using Weft.Persistence.Sql;

namespace Weft.Persistence.Mapping;

/// <summary>Makes a table's own kind of key of an id that the user gives.</summary>
internal static class GivenKeys
{
    /// <summary>Empty if no row can have the id.</summary>
    public static ObjectId Normalize(this Table table, ObjectId id)
    {
        Column[] columns = table.Key.Columns;
        if (id.IsEmpty || (table.Key.Single?.Kind, id.Value) is (ValueKind.Integer, long) or (ValueKind.Guid, Guid) or (ValueKind.Text, string))
        {
            return id;
        }

        // Text may come from anyone, as in an address, so a wrong one is only not found.
        if (id.Value is string text)
        {
            string[] pieces = columns.Length == 1 ? [text] : KeyParts.Split(text);
            return pieces.Length == columns.Length ? ObjectId.FromParts([.. columns.Zip(pieces, Parsed)]) : default;
        }

        List<object> parts = [.. (id.Value as KeyParts ?? new([id.Value!])).SelectMany(Expanded)];
        if (parts.Count != columns.Length)
        {
            throw new ArgumentException(
                $"The key of {table.Classes[0].Name} is {table.Key.Describe()}, and the id '{id}' has {parts.Count} parts. Give one for each.");
        }

        return ObjectId.FromParts([.. columns.Zip(parts, Stored)]);
    }

    /// <summary>An object stands for its key.</summary>
    private static IEnumerable<object> Expanded(object part) => part is not IPersistent ? [part]
        : ObjectState.Of(part) is { IsNew: false, Key.Value: object key } ? key as KeyParts ?? new([key])
        : throw new ArgumentException($"The {part.GetType()} in the id has no row yet. Call Save first.");

    private static object? Stored(Column column, object part)
    {
        if (column.Origins.FirstOrDefault(it => it.Converter is not null && it.Member!.Type.IsInstanceOfType(part)) is Column own)
        {
            return own.Converter!.ToStored(part);
        }

        return (Column.KindOf(part.GetType()), column.Kind) switch
        {
            (ValueKind.Text, _) => Parsed(column, (string)part),
            (ValueKind.Integer, ValueKind.Decimal) when column.Code == TypeCode.Decimal => Convert.ToDecimal(part, CultureInfo.InvariantCulture),

            // C# takes a char for a number when it makes an id of it.
            (ValueKind.Integer, ValueKind.Char) when part is long code and >= 0 and <= char.MaxValue => (char)code,
            (ValueKind given, ValueKind wanted) when given == wanted => part,

            // As ever, a number or a Guid of the wrong kind is not found.
            (ValueKind.Integer or ValueKind.Guid, _) when ((Table)column.Table).Key.Single is not null => null,
            _ => throw new ArgumentException($"A {part.GetType()} cannot be in {column.Describe()}, which is {column.Purpose}. Give a value of its type."),
        };
    }

    private static object? Parsed(Column column, string text)
    {
        try
        {
            return column.Kind == ValueKind.Integer
                ? long.Parse(text, NumberStyles.Integer, CultureInfo.InvariantCulture)
                : Values.FromDatabase(column, text);
        }
        catch (Exception cause) when (cause is FormatException or OverflowException)
        {
            return null;
        }
    }
}
