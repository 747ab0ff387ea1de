using Weft.Persistence.Mapping;

namespace Weft.Persistence.Querying;

/// <summary>The columns of keys, and of what refers to them.</summary>
internal static class Keys
{
    public static IReadOnlyList<Column> Of(Table table) => [table.Key];

    public static IReadOnlyList<Column> Of(Reference reference) => [reference.Column];

    public static IReadOnlyList<Column> Of(LinkSide link) => [link.Near];

    public static object?[] PartsOf(ObjectId key) => [key.Value];

    public static ObjectId From(object?[] parts) => ObjectId.From(parts[0]);

    /// <summary>The column's place in its table's key; -1 if it has none.</summary>
    public static int IndexOf(Column column) => column.Table is Table table && table.Key == column ? 0 : -1;

    public static bool IsKey(Column column) => IndexOf(column) >= 0;

    /// <summary>Whether equal values are always stored alike.</summary>
    public static bool HasOneForm(Column column) => column.Kind is ValueKind.Integer or ValueKind.Text or ValueKind.Guid or ValueKind.Bytes;

    /// <summary>Whether what one column holds would mean the same in the other.</summary>
    public static bool AreAlike(Column? one, Column? other) => one is not null && other is not null
        && (one == other || (HasOneForm(one) && (one.Type, one.Cast) == (other.Type, other.Cast) && (one.Kind != ValueKind.Guid || one.Guids == other.Guids)));
}
