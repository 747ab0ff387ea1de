using Weft.Persistence.Mapping;

namespace Weft.Persistence.Querying;

/// <summary>The order. As in LINQ, rows that a sort leaves equal stay as they were.</summary>
internal static class Sorting
{
    /// <summary>The step before <see cref="Query{T}.OrderBy"/>, which takes the place of any earlier order.</summary>
    public const string Unsort = "Unsort";

    public static bool Sorts(Step step) =>
        step.Name is Unsort or "OrderBy" or "OrderByDescending" or "ThenBy" or "ThenByDescending" or "Order" or "OrderDescending";

    public static SqlSelect Apply(SqlSelect select, Step step, Scope scope)
    {
        select = Nesting.Unpaged(select, scope.Functions);
        if (step.Name == Unsort)
        {
            select.Order.RemoveRange(0, select.Sorted);
            select.Sorted = 0;
            return select;
        }

        int keys = step.Name.Contains("By") ? 1 : 0;
        Shape key = keys == 0 ? select.Shape : scope.Apply(step.Lambda(0), select);
        bool isOrdinal = step.Arguments.Length > keys && IsOrdinal(scope.Translate(step.Arguments[keys]));
        select.Sorted = step.Name.StartsWith("Then", StringComparison.Ordinal) ? select.Sorted : 0;
        return By(select, key, step.Name.EndsWith("Descending", StringComparison.Ordinal), isOrdinal, scope.Functions);
    }

    public static SqlSelect By(SqlSelect select, Shape key, bool isDescending, bool isOrdinal, QueryFunctions functions)
    {
        SqlNode node = (key as ConvertedShape)?.Order ?? Comparisons.Single(key);
        if (select.IsNamedBy(node))
        {
            node = isOrdinal && node.Kind == ValueKind.Text ? functions.Ordinal(functions.Computed(node)) : functions.Sortable(node);
            select.Order.Insert(select.Sorted++, new Ordering(node, isDescending));
        }

        return select;
    }

    public static SqlSelect Reverse(SqlSelect select, QueryFunctions functions)
    {
        select = Nesting.Unpaged(select, functions);
        for (int index = 0; index < select.Order.Count; index++)
        {
            select.Order[index] = select.Order[index].Reversed;
        }

        select.Sorted = 0;
        return select;
    }

    private static bool IsOrdinal(Shape comparer) => comparer switch
    {
        SqlValue { IsNull: true } => false,
        SqlValue { Known: StringComparer known } when known.Equals(StringComparer.Ordinal) => true,
        _ => throw new Refusal("the only comparer that the database has is StringComparer.Ordinal"),
    };
}
