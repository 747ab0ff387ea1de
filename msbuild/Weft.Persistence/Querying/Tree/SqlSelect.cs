namespace Weft.Persistence.Querying;

/// <summary>A SELECT as the operators have built it so far. Its columns are whatever is later asked of its shape.</summary>
internal sealed class SqlSelect(params IEnumerable<Source> sources)
{
    private SqlSelect? mergedInto;

    public List<Source> Sources { get; } = [.. sources];

    public List<SqlNode> Conditions { get; } = [];

    /// <summary>Conditions on an enclosing query. They are kept apart, because no derived table may hold them.</summary>
    public List<Correlation> Correlations { get; } = [];

    /// <summary>Columns of the derived table that this select is.</summary>
    public List<SqlColumn> Groups { get; } = [];

    /// <summary>It leaves no ties, so that pages neither miss nor repeat a row.</summary>
    public List<Ordering> Order { get; } = [];

    /// <summary>How much of the order the last <c>OrderBy</c> and its <c>ThenBy</c> gave.</summary>
    public int Sorted { get; set; }

    public Func<Run, long>? Offset { get; set; }

    public Func<Run, long>? Limit { get; set; }

    public Shape Shape { get; set; } = null!;

    public bool IsPaged => Offset is not null || Limit is not null;

    /// <summary>The select that has this one's sources now.</summary>
    public SqlSelect Current => mergedInto?.Current ?? this;

    public SqlNode Filter => Nodes.And([.. Correlations.Select(it => it.Condition), .. Conditions]);

    public List<SqlNode> Terms => Filter is SqlLogic { IsOr: false } logic ? logic.Terms : [Filter];

    /// <summary>What tells the rows apart.</summary>
    public IEnumerable<SqlNode> Identity => Order.Where(it => it.IsIdentity).Select(it => it.Key);

    /// <summary>A column that is NULL in none of the rows.</summary>
    public SqlNode Marker => Identity.First();

    /// <summary>Is true for each row, in a way that ties an expression to this select.</summary>
    public SqlNode HasRow => Nodes.Test("({0} = {0})", Marker);

    public IEnumerable<Source> VisibleSources => Sources.SelectMany(it => it.Visible);

    public IEnumerable<Source> SourcesAtAnyDepth => VisibleSources.SelectMany(it => it.Selects.SelectMany(inner => inner.SourcesAtAnyDepth).Append(it));

    public IEnumerable<SqlNode> Parts => [Filter, .. Order.Select(it => it.Key), .. Sources.SelectMany(it => it.Parts)];

    public void MergeInto(SqlSelect other) => mergedInto = other;

    public bool IsNamedBy(SqlNode node) => Nodes.SourcesOf(node).Overlaps(VisibleSources);
}

internal sealed class Ordering(SqlNode key, bool isDescending = false, bool isIdentity = false)
{
    public SqlNode Key => key;

    public bool IsDescending => isDescending;

    public bool IsIdentity => isIdentity;

    public Ordering Reversed => new(key, !isDescending, isIdentity);

    public Ordering With(SqlNode other) => new(other, isDescending, isIdentity);
}

/// <summary>That something of a select's rows equals something outside it.</summary>
internal sealed class Correlation(Shape inner, Func<Shape, SqlNode> matches)
{
    private SqlNode? condition;

    public Shape Inner => inner;

    public SqlNode Condition => condition ??= matches(inner);

    public Correlation Moved(Mover mover) => new(inner.Moved(mover), matches);
}
