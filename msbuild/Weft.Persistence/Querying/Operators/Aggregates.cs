using System.Linq.Expressions;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Querying;

/// <summary>Rows that can be aggregated: those of a select that pass a filter, and how the result gets out of that select.</summary>
internal sealed class Aggregation(SqlSelect select, Shape element, SqlNode filter, Func<SqlNode, SqlNode> lift)
{
    public SqlSelect Select => select;

    public Shape Element => element;

    public SqlNode Count => filter == Nodes.True ? Nodes.Call(typeof(long), "COUNT(*)") : Over("COUNT({0})", Nodes.Number(1)).WithNulls(false);

    public SqlNode Lift(SqlNode node) => lift(node);

    public Aggregation Of(Shape other) => new(select, other, filter, lift);

    public Aggregation Where(SqlNode condition) => new(select, element, Nodes.And(filter, condition), lift);

    public Aggregation Moved(Mover mover) => new(select, element, filter, it => mover.Move(lift(it)));

    public SqlNode Over(string function, SqlNode argument)
    {
        argument = Nodes.When(filter, argument);

        // SQL gives an aggregate to the innermost query that it names, and MariaDB does not look into subqueries for that.
        SqlNode own = Nodes.SourcesOf(argument, inSubqueries: false).Overlaps(select.VisibleSources) ? argument : Nodes.When(select.HasRow, argument);
        return Nodes.Call(argument.Type, function, own).WithNulls(true).InFormOf(argument.Stored);
    }
}

/// <summary>Counts, sums, averages and extremes. Of no rows, the first two are zero and the others null.</summary>
internal static class Aggregates
{
    public static SqlNode Count(Sequence source, QueryFunctions functions)
    {
        if (source is StepRows { Step: { Name: "Distinct", Arguments.Length: 0 } } distinct
            && Compute(distinct.Source, functions, rows => CountDistinct(rows, functions)) is SqlNode count)
        {
            return count.As(typeof(int));
        }

        return Compute(source, functions, rows => rows.Count)!.As(typeof(int));
    }

    public static bool IsGroup(Sequence source) => source is GroupRows || (source is StepRows steps && IsGroup(steps.Source));

    public static Shape Translate(Sequence source, Step step, Scope scope)
    {
        ConvertedShape? opaque = null;
        SqlNode result = Compute(source, scope.Functions, rows =>
        {
            Shape element = step.Arguments.Length switch
            {
                0 => rows.Element,
                1 => scope.Apply(step.Lambda(0), rows.Select, rows.Element),
                _ => throw Operators.Unknown(step),
            };
            if (step.Name is not ("Min" or "Max"))
            {
                return SumOrAverage(scope.Functions.Computed(element), step, rows, scope.Functions);
            }

            opaque = element is ConvertedShape { HasValueInSql: false } converted ? converted : null;
            return scope.Functions.Extreme(step.Name.ToUpperInvariant(), opaque?.Stored ?? Comparisons.Single(element), rows);
        })!;
        return opaque?.With(result) ?? (Shape)result;
    }

    private static SqlNode SumOrAverage(SqlNode value, Step step, Aggregation rows, QueryFunctions functions)
    {
        SqlNode sum = functions.Sum(value, rows);
        SqlNode count = rows.Over("COUNT({0})", value).As(typeof(long)).WithNulls(false);
        if (step.Name == "Sum" || value.Kind != ValueKind.Decimal)
        {
            return (step.Name == "Sum" ? sum : functions.Doubles(functions.ToDouble(sum), "/", functions.ToDouble(count))).As(step.Type);
        }

        SqlNode total = (sum as SqlPrecise)?.Exact ?? functions.TextOfNumber(sum);
        return new SqlPrecise(
            functions.Decimals(functions.Computed(sum), "/", functions.ToDecimal(count)),
            functions.Concat([total, Nodes.Call(typeof(string), "'/'"), functions.TextOfNumber(Nodes.Call(typeof(long), "NULLIF({0}, 0)", count).WithNulls(true))]));
    }

    private static SqlNode? CountDistinct(Aggregation rows, QueryFunctions functions)
    {
        SqlNode? value = rows.Element is EntityShape { Key.Length: 1 } entity ? entity.Key[0] : (rows.Element as ConvertedShape)?.Stored ?? rows.Element as SqlNode;
        if (value is null or SqlValue)
        {
            return null;
        }

        SqlNode count = rows.Over("COUNT(DISTINCT {0})", functions.GroupKeys((value as SqlPrecise)?.Number ?? value).Last()).InFormOf(null).As(typeof(long));
        SqlNode withNull = Nodes.Call(typeof(long), "({0} + CASE WHEN {1} > 0 THEN 1 ELSE 0 END)", count, rows.Where(Nodes.IsNull(value)).Count);
        return (value.IsNullable ? withNull : count).WithNulls(false);
    }

    private static SqlNode? Compute(Sequence source, QueryFunctions functions, Func<Aggregation, SqlNode?> aggregate)
    {
        // What names anything but a group's rows, even its key, cannot be computed where the group is made.
        if (Within(source) is Aggregation group && aggregate(group) is SqlNode node && NamesOnly(node, group.Select))
        {
            return group.Lift(node);
        }

        SqlSelect select = Nesting.Unpaged(source.Open(), functions);
        var rows = new Aggregation(select, select.Shape, Nodes.True, new Mover(select, it => new SqlSubquery(select, it, it.IsNullable) { Stored = it.Stored }).Move);
        return aggregate(rows) is SqlNode result ? rows.Lift(result) : null;
    }

    /// <summary>That goes for the joins that it needs too.</summary>
    private static bool NamesOnly(SqlNode node, SqlSelect select)
    {
        HashSet<Source> named = Nodes.SourcesOf(node);
        foreach (Source lookup in select.VisibleSources.Reverse().Where(it => it.IsLookup && named.Contains(it)))
        {
            named.UnionWith(Nodes.SourcesOf(lookup.On));
        }

        return named.IsSubsetOf(select.VisibleSources);
    }

    private static Aggregation? Within(Sequence source)
    {
        if (source is not StepRows steps)
        {
            return (source as GroupRows)?.Within;
        }

        Aggregation? rows = Within(steps.Source);
        LambdaExpression? lambda = steps.Step.Arguments.FirstOrDefault() as LambdaExpression;
        return rows is null || Operators.ChangesNothing(steps.Step) ? rows : (steps.Step.Name, lambda?.Parameters.Count) switch
        {
            ("Where", 1) => rows.Where(steps.Scope.Test(lambda!, rows.Select, rows.Element)),
            ("Select", 1) => rows.Of(steps.Scope.Apply(lambda!, rows.Select, rows.Element)),
            _ => null,
        };
    }
}
