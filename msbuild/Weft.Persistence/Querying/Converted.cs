using Weft.Persistence.Mapping;

namespace Weft.Persistence.Querying;

internal static class Converted
{
    public static bool Is(Column column) => column is null;

    public static bool IsOpaque(Column column) => Is(column);

    public static bool IsPlain(SqlNode node) => node.Stored is null || !Is(node.Stored);
}
