namespace Weft.Persistence.Querying;

/// <summary>The operators that pair rows. Each outer row comes with its inner rows in their order.</summary>
internal static class Joins
{
    public static SqlSelect SelectMany(Sequence source, Step step, Scope scope)
    {
        SqlSelect outer = Nesting.Unpaged(source.Open(), scope.Functions);
        Sequence rows = scope.Bind(step.Lambda(0), outer).Rows(step.Lambda(0).Body);
        Shape item = Inner(outer, Nesting.Unpaged(rows.Open(), scope.Functions));
        outer.Shape = step.Arguments.Length > 1 ? scope.Apply(step.Lambda(1), outer, outer.Shape, item) : item;
        return outer;
    }

    public static SqlSelect Join(Sequence source, Step step, Scope scope)
    {
        SqlSelect outer = Nesting.Unpaged(source.Open(), scope.Functions);
        var rows = new MatchedRows(scope.Rows(step.Arguments[0]), step.Lambda(2), scope, scope.Apply(step.Lambda(1), outer), nullMatches: false);
        Shape item = step.Name switch
        {
            "Join" => Inner(outer, rows.Open()),
            "LeftJoin" => Optional(outer, rows.Open(), SqlValue.Default(step.Lambda(2).Parameters[0].Type), scope.Functions),
            _ => rows,
        };
        outer.Shape = scope.Apply(step.Lambda(3), outer, outer.Shape, item);
        return outer;
    }

    /// <summary>A left join to one row. That row is left out again where another select takes its place.</summary>
    public static SqlSelect DefaultIfEmpty(Sequence source, Step step, Scope scope)
    {
        var one = new DerivedSource(new SqlSelect()) { IsLookup = true };
        var outer = new SqlSelect(one);
        outer.Order.Add(new Ordering(one.Add(Nodes.Number(1)), isIdentity: true));
        Shape otherwise = step.Arguments.Length > 0 ? scope.Translate(step.Arguments[0]) : SqlValue.Default(step.ElementType);
        outer.Shape = Optional(outer, Nesting.Unpaged(source.Open(), scope.Functions), otherwise, scope.Functions);
        return outer;
    }

    /// <summary>Keeps the outer rows that have no inner one. The inner select's marker is NULL there.</summary>
    public static void Left(SqlSelect outer, SqlSelect inner)
    {
        // In a subquery, MariaDB can ignore a term of a left join that names none of the joined tables.
        SqlNode filter = Nodes.And(inner.Terms.Select(term => term == Nodes.True || term == Nodes.False || inner.IsNamedBy(term) ? term : Nodes.When(inner.HasRow, term)));
        List<Source> others = [.. inner.Sources.Skip(1)];
        bool isFlat = others.TrueForAll(it => it.IsLookup) && !Nodes.SourcesOf(filter).Overlaps(others);
        Source first = isFlat ? inner.Sources[0] : new NestedSource([.. inner.Sources]);
        (first.IsLeft, first.IsLookup, first.On) = (true, false, filter);
        outer.Sources.AddRange(isFlat ? inner.Sources : [first]);
        outer.Order.AddRange(inner.Order.Select(it => it.With(it.Key.WithNulls(true))));
        inner.MergeInto(outer);
    }

    private static Shape Optional(SqlSelect outer, SqlSelect inner, Shape otherwise, QueryFunctions functions)
    {
        bool isOwnEntity = inner.Shape is EntityShape entity && entity.Key.All(it => it is SqlColumn && inner.IsNamedBy(it));
        Left(outer, inner);
        return isOwnEntity && otherwise is SqlValue { IsNull: true }
            ? ((EntityShape)inner.Shape).Optional()
            : Choices.Choose(Nodes.HasValue(inner.Marker.WithNulls(true)), inner.Shape, otherwise, functions);
    }

    public static Shape Inner(SqlSelect outer, SqlSelect inner)
    {
        Source first = inner.Sources[0];
        ILookup<bool, SqlNode> isOnFirst = inner.Terms.ToLookup(
            it => !first.IsLookup && Nodes.SourcesOf(it).Intersect(inner.VisibleSources).SequenceEqual([first]));
        first.On = Nodes.And(isOnFirst[true]);
        outer.Conditions.AddRange(isOnFirst[false]);
        outer.Sources.AddRange(inner.Sources);
        outer.Order.AddRange(inner.Order.Where(it => !first.IsLookup || (it.Key as SqlColumn)?.Source != first));
        inner.MergeInto(outer);
        return inner.Shape;
    }
}
