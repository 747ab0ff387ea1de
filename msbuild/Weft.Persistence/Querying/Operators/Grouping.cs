using System.Linq.Expressions;

namespace Weft.Persistence.Querying;

/// <summary>
/// <c>GroupBy</c> and <c>Distinct</c>. Their select becomes a derived table at once, so a condition on groups is one like any
/// other. As in LINQ, groups come in the order of their first rows.
/// </summary>
internal static class Grouping
{
    public static SqlSelect Distinct(SqlSelect select, QueryFunctions functions)
    {
        select = Nesting.Numbered(select, functions);
        return Grouped(select, select.Shape, functions, out _);
    }

    public static SqlSelect GroupBy(Sequence source, Step step, Scope scope)
    {
        LambdaExpression[] lambdas = [.. step.Arguments.Select(it => it as LambdaExpression ?? throw new Refusal("the database has no comparers"))];
        LambdaExpression? element = lambdas.Skip(1).FirstOrDefault(it => it.Parameters.Count == 1);
        LambdaExpression? result = lambdas.Skip(1).FirstOrDefault(it => it.Parameters.Count == 2);

        SqlSelect inner = Nesting.Numbered(source.Open(), scope.Functions);
        SqlSelect outer = Grouped(inner, scope.Apply(lambdas[0], inner), scope.Functions, out DerivedSource table);
        Sequence rows = new MatchedRows(source, lambdas[0], scope, outer.Shape, nullMatches: true);
        rows = element is null ? rows : new StepRows(rows, new Step("Select", step.Source, step.Type, element), scope);
        var within = new Aggregation(inner, element is null ? inner.Shape : scope.Apply(element, inner), Nodes.True, new Mover(outer, it => table.Add(it)).Move);
        var group = new GroupRows(result?.Parameters[1].Type ?? step.ElementType, outer.Shape, rows, within);
        outer.Shape = result is null ? group : scope.Apply(result, outer, group.Key, group);
        return outer;
    }

    private static SqlSelect Grouped(SqlSelect inner, Shape key, QueryFunctions functions, out DerivedSource table)
    {
        DerivedSource derived = table = new DerivedSource(inner);
        var outer = new SqlSelect(derived);
        var mover = new Mover(outer, node =>
        {
            SqlColumn[] columns = inner.IsNamedBy(node) ? [.. functions.GroupKeys(node).Select(it => derived.Add(it))] : [];
            inner.Groups.AddRange(columns);
            return columns.FirstOrDefault() ?? node;
        })
        { Compares = true };
        outer.Shape = key.Moved(mover);
        outer.Correlations.AddRange(inner.Correlations.Select(it => it.Moved(mover)));
        inner.Correlations.Clear();
        if (inner.Groups.Count == 0)
        {
            // Without any, no rows would still make a group.
            inner.Groups.Add(derived.Add(Nodes.Call(typeof(long), "(0 + 0)")));
        }

        outer.Order.Add(new Ordering(derived.Add(Nodes.Call(typeof(long), "MIN({0})", inner.Marker)), isIdentity: true));
        return outer;
    }
}
