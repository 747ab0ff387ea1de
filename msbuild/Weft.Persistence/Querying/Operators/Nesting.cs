namespace Weft.Persistence.Querying;

/// <summary>Makes a derived table of a select, for an operator that SQL would otherwise apply too early.</summary>
internal static class Nesting
{
    public static SqlSelect Unpaged(SqlSelect select, QueryFunctions functions)
    {
        if (!select.IsPaged)
        {
            return select;
        }

        List<Shape> owners = select.Correlations.ConvertAll(it => it.Inner);
        SqlSelect outer = Wrapped(select, out DerivedSource table);
        if (owners.Count > 0)
        {
            // The table now has the rows of all owners, so each one's page is found by numbering them.
            SqlNode number = table.Add(RowNumber(Partition(owners, select, functions), select.Order, functions));
            (Func<Run, long>? offset, Func<Run, long>? limit) = (select.Offset, select.Limit);
            outer.Conditions.Add(offset is null ? Nodes.True : Nodes.Test("({0} > {1})", number, new SqlValue(typeof(long), run => offset(run))));
            outer.Conditions.Add(limit is null
                ? Nodes.True
                : Nodes.Test("({0} <= {1})", number, new SqlValue(typeof(long), run => limit(run) + (offset?.Invoke(run) ?? 0))));
            (select.Offset, select.Limit) = (null, null);
        }

        return outer;
    }

    /// <summary>Readies a select for a LIMIT or an OFFSET, with which its order is written into it.</summary>
    public static SqlSelect Pageable(SqlSelect select, QueryFunctions functions) =>
        functions.SortsByOuterRow || select.IsPaged || select.Order.TrueForAll(it => Nodes.SourcesOf(it.Key).IsSubsetOf(select.VisibleSources))
            ? select
            : Wrapped(select, out _);

    /// <summary>The same rows, in an order that is one ascending integer.</summary>
    public static SqlSelect Numbered(SqlSelect select, QueryFunctions functions)
    {
        select = Unpaged(select, functions);
        if (select.Order.Count == 1 && select.Order[0] is { IsDescending: false, Key.Kind: Mapping.ValueKind.Integer })
        {
            return select;
        }

        SqlSelect outer = Wrapped(select, out DerivedSource table);
        outer.Order.Clear();
        outer.Order.Add(new Ordering(table.Add(RowNumber([], select.Order, functions)), isIdentity: true));
        outer.Sorted = 0;
        return outer;
    }

    private static SqlSelect Wrapped(SqlSelect inner, out DerivedSource table)
    {
        DerivedSource derived = table = new DerivedSource(inner);
        var outer = new SqlSelect(derived) { Sorted = inner.Sorted };
        var mover = new Mover(outer, derived.Export) { From = inner };
        outer.Shape = inner.Shape.Moved(mover);
        outer.Order.AddRange(inner.Order.Select(it => it.With(derived.Export(it.Key))));
        outer.Correlations.AddRange(inner.Correlations.Select(it => it.Moved(mover)));
        inner.Correlations.Clear();
        return outer;
    }

    private static List<SqlNode> Partition(List<Shape> owners, SqlSelect select, QueryFunctions functions)
    {
        var keys = new List<SqlNode>();
        var collector = new Mover(select, node =>
        {
            keys.AddRange(select.IsNamedBy(node) ? functions.GroupKeys(node) : []);
            return node;
        })
        { Compares = true };
        owners.ForEach(it => it.Moved(collector));
        return keys;
    }

    private static SqlNode RowNumber(List<SqlNode> partition, List<Ordering> order, QueryFunctions functions)
    {
        string parts = partition.Count == 0 ? "" : $"PARTITION BY {string.Join(", ", Nodes.Places(partition.Count))} ";
        string sorts = string.Join(", ", Nodes.Places(order.Count, partition.Count).Zip(order, (place, it) => place + functions.Direction(it)));
        return Nodes.Call(typeof(long), $"ROW_NUMBER() OVER ({parts}ORDER BY {sorts})", [.. partition, .. order.Select(it => it.Key)]).WithNulls(false);
    }
}
