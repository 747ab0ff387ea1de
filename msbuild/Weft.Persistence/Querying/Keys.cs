using Weft.Persistence.Mapping;

namespace Weft.Persistence.Querying;

/// <summary>The columns of keys, and of what refers to them.</summary>
internal static class Keys
{
    public static IReadOnlyList<Column> Of(Table table) => table.Key.Columns;

    public static IReadOnlyList<Column> Of(Reference reference) => reference.Columns.Columns;

    public static IReadOnlyList<Column> Of(LinkSide link) => link.Near.Columns;

    public static object?[] PartsOf(Table table, ObjectId key) => [.. table.Key.Columns.Select((_, part) => table.Key.ValueOf(key, part))];

    public static ObjectId From(object?[] parts) => ObjectId.FromParts(parts);

    /// <summary>The column's place in its table's key; -1 if it has none.</summary>
    public static int IndexOf(Column column) => column.IsKey ? column.Ordinal : -1;

    public static bool IsKey(Column column) => IndexOf(column) >= 0;

    /// <summary>Whether equal values are always stored alike.</summary>
    public static bool HasOneForm(Column column) => column.Kind is ValueKind.Integer or ValueKind.Text or ValueKind.Guid or ValueKind.Bytes;

    /// <summary>Whether what one column holds would mean the same in the other.</summary>
    public static bool AreAlike(Column? one, Column? other) => one is not null && other is not null
        && (one == other || (HasOneForm(one) && (one.Type, one.Cast) == (other.Type, other.Cast) && (one.Kind != ValueKind.Guid || one.Guids == other.Guids)));
}
