using System.Linq.Expressions;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Querying;

/// <summary>The operators that make one result of a sequence, which in a lambda is a subquery.</summary>
internal static class Results
{
    public static bool PicksRow(Step step) =>
        step.Name.Replace("OrDefault", "") is "First" or "Last" or "Single" or "ElementAt" or "MinBy" or "MaxBy" or "Find" or "get_Item";

    public static Shape Translate(Step step, Scope scope)
    {
        QueryFunctions functions = scope.Functions;
        if (step.Name == "Contains")
        {
            return step.Arguments.Skip(1).All(it => scope.Translate(it) is SqlValue { IsNull: true })
                ? Membership.Contains(scope.Translate(step.Source), scope.Translate(step.Arguments[0]), functions)
                : throw new Refusal("the database has no comparers");
        }

        if (step.Name == "SequenceEqual" && scope.Translate(step.Source) is SqlNode { Kind: ValueKind.Bytes } bytes)
        {
            return Comparisons.Equal(bytes, scope.Translate(step.Arguments[0]), functions);
        }

        Sequence source = scope.Rows(step.Source);
        return step.Name switch
        {
            "Count" or "LongCount" => Aggregates.Count(Filtered(source, step, scope), functions).As(step.Type),
            "Any" or "Exists" => Any(Filtered(source, step, scope), functions),
            "All" or "TrueForAll" => Nodes.Not(Any(
                Where(source, step, Expression.Lambda(Expression.Not(step.Lambda(0).Body), step.Lambda(0).Parameters), scope), functions)),
            "Sum" or "Average" or "Min" or "Max" => Aggregates.Translate(source, step, scope),
            "Single" or "SingleOrDefault" => throw new Refusal("a subquery cannot tell that there are several rows. Use FirstOrDefault"),
            _ when PicksRow(step) => Subquery(Operators.Take(Candidates(source, step, scope), Operators.One, functions), step, scope),
            _ => new StepRows(source, step, scope),
        };
    }

    /// <summary>The rows of which the operator gives the first.</summary>
    public static SqlSelect Candidates(Sequence source, Step step, Scope scope)
    {
        QueryFunctions functions = scope.Functions;
        switch (step.Name.Replace("OrDefault", ""))
        {
            case "ElementAt" or "get_Item":
                var index = scope.Translate(step.Arguments[0]) as SqlValue;
                SqlSelect skipped = Operators.Skip(source.Open(), Operators.Count(step.Arguments[0], scope), functions);
                return Operators.Take(skipped, run => index!.Get(run) is < 0 ? 0 : 1, functions);
            case "MinBy" or "MaxBy" when step.Arguments.Length == 1:
                SqlSelect select = Nesting.Unpaged(source.Open(), functions);
                Shape key = scope.Apply(step.Lambda(0), select);
                select.Sorted = 0;
                Sorting.By(select, Comparisons.IsNull(key), isDescending: false, isOrdinal: false, functions);
                return Sorting.By(select, key, step.Name == "MaxBy", isOrdinal: false, functions);
            case "Last":
                return Sorting.Reverse(Filtered(source, step, scope).Open(), functions);
            default:
                return Filtered(source, step, scope).Open();
        }
    }

    private static Sequence Filtered(Sequence source, Step step, Scope scope) => step.Arguments.Length switch
    {
        0 => source,
        1 => Where(source, step, step.Lambda(0), scope),
        _ => throw Operators.Unknown(step),
    };

    private static StepRows Where(Sequence source, Step step, LambdaExpression condition, Scope scope) =>
        new(source, new Step("Where", step.Source, step.Source.Type, condition), scope);

    private static SqlNode Any(Sequence source, QueryFunctions functions) => Aggregates.IsGroup(source)
        ? Nodes.Test("({0} > 0)", Aggregates.Count(source, functions))
        : Membership.Exists(Nesting.Unpaged(source.Open(), functions));

    private static Shape Subquery(SqlSelect select, Step step, Scope scope)
    {
        var mover = new Mover(scope.Home, it => it is SqlValue ? it : new SqlSubquery(select, it, isNullable: true) { Stored = it.Stored });
        Shape row = select.Shape.Moved(mover);
        SqlValue otherwise = step.Name.EndsWith("OrDefault", StringComparison.Ordinal) ? SqlValue.Default(step.Type) : SqlValue.Null(step.Type);
        return row switch
        {
            EntityShape or SqlNode and not SqlValue when otherwise.IsNull => row,
            SqlNode and not SqlValue => Choices.Coalesce(row, otherwise, scope.Functions),
            _ => Choices.Choose(Nodes.HasValue(mover.Move(select.Marker)), row, otherwise, scope.Functions),
        };
    }
}
