using Weft.Persistence.Mapping;

namespace Weft.Persistence.Querying;

/// <summary>When stored values can be compared as they are, as those of keys are.</summary>
internal static class Keys
{
    public static object?[] PartsOf(ObjectId key, Table table) => [.. table.Key.Columns.Select((_, part) => table.Key.ValueOf(key, part))];

    /// <summary>Whether equal values are always stored alike. Those of a key must be, or no row would be found by it.</summary>
    public static bool HasOneForm(Column column) => IsPlain(column) || column.IsKey || column.Referred is not null;

    /// <summary>Whether its values also sort as they are stored.</summary>
    public static bool IsPlain(Column column) => column.Kind is ValueKind.Integer or ValueKind.Text or ValueKind.Guid or ValueKind.Bytes;

    /// <summary>Whether what one column holds would mean the same in the other.</summary>
    public static bool AreAlike(Column? one, Column? other) => one is not null && other is not null
        && (one == other || (IsPlain(one) && (one.Type, one.Cast) == (other.Type, other.Cast) && (one.Kind != ValueKind.Guid || one.Guids == other.Guids)));
}
