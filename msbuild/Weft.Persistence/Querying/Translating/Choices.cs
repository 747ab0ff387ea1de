namespace Weft.Persistence.Querying;

/// <summary>The operators <c>?:</c> and <c>??</c>.</summary>
internal static class Choices
{
    public static Shape Choose(SqlNode test, Shape then, Shape otherwise, QueryFunctions functions) =>
        test == Nodes.True ? then
        : test == Nodes.False ? otherwise
        : Combined(then, otherwise, functions, (one, other) => Nodes.Case(test, one, other)) ?? (Shape)new ChoiceShape(test, then, otherwise);

    public static Shape Coalesce(Shape first, Shape second, QueryFunctions functions) => first is SqlValue { IsNull: true }
        ? second
        : Combined(first, second, functions, Nodes.Coalesce) ?? Choose(Comparisons.IsNull(first), second, first, functions);

    /// <summary>Two values in one form, so that one column can hold either.</summary>
    public static (SqlNode, SqlNode) InOneForm(SqlNode one, SqlNode other, QueryFunctions functions)
    {
        if (Keys.AreAlike(one.Stored, other.Stored))
        {
            return (one, other);
        }

        return Takes(one, other) ? (one, other.InFormOf(one.Stored))
            : Takes(other, one) ? (one.InFormOf(other.Stored), other)
            : (functions.Computed(one), functions.Computed(other));

        static bool Takes(SqlNode stored, SqlNode value) => stored.Stored is not null && value is SqlValue { IsNull: true };
    }

    /// <summary>Null unless both are single values of one type.</summary>
    private static SqlNode? Combined(Shape left, Shape right, QueryFunctions functions, Func<SqlNode, SqlNode, SqlNode> combine)
    {
        if (Comparisons.AsSingle(left) is not SqlNode one || Comparisons.AsSingle(right) is not SqlNode other)
        {
            return null;
        }

        (one, other) = (one is SqlValue { IsNull: true } ? one.As(other.Type) : one, other is SqlValue { IsNull: true } ? other.As(one.Type) : other);
        if (one.Type != other.Type || one.Kind is null)
        {
            return null;
        }

        (SqlNode first, SqlNode second) = InOneForm(one, other, functions);
        SqlNode result = combine(first, second);
        return one is SqlPrecise || other is SqlPrecise ? new SqlPrecise(result, combine(Exact(one), Exact(other))) : result;

        SqlNode Exact(SqlNode node) => (node as SqlPrecise)?.Exact ?? functions.TextOfNumber(functions.Computed(node));
    }
}
