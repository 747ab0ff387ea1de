using System.Globalization;
using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;

namespace Weft.Persistence.Querying;

/// <summary>
/// Writes selects. A source is written after all that can name it, so that the joins and the derived columns which nothing
/// needs can be left out.
/// </summary>
internal sealed class SelectWriter
{
    private readonly QueryFunctions functions;
    private readonly Func<SqlTable, string> tableName;
    private readonly NodeWriter nodes;
    private readonly Dictionary<Source, string> aliases = [];

    /// <summary>The columns that have been named, of the sources that are yet to be written.</summary>
    private readonly Dictionary<Source, HashSet<string>> needed = [];
    private readonly List<Source> mentions = [];

    public SelectWriter(QueryFunctions functions, Func<SqlTable, string> tableName) =>
        (this.functions, this.tableName, nodes) = (functions, tableName, new NodeWriter(functions, this));

    public List<SqlTable> Tables { get; } = [];

    public string NameOf(SqlColumn column)
    {
        (needed.TryGetValue(column.Source, out HashSet<string>? names) ? names : needed[column.Source] = []).Add(column.Name);
        mentions.Add(column.Source);
        return $"{AliasOf(column.Source)}.{(column.Source is DerivedSource ? column.Name : functions.Dialect.Quote(column.Name))}";
    }

    /// <summary>Each column comes with a format for it. A page is always ordered.</summary>
    public Template Write(Template sql, SqlSelect select, List<(string Format, SqlNode Node)> columns, bool isOrdered, string groups = "")
    {
        sql.Add(columns.Count == 0 ? "SELECT 1" : "SELECT ");
        for (int index = 0; index < columns.Count; index++)
        {
            nodes.Write(sql.Add(index == 0 ? "" : ", "), columns[index].Format, columns[index].Node);
        }

        var rest = new Template();
        if (select.Filter is SqlNode filter && filter != Nodes.True)
        {
            nodes.Write(rest.Add(" WHERE "), filter);
        }

        rest.Add(groups);
        for (int index = 0; index < select.Order.Count && (isOrdered || select.IsPaged); index++)
        {
            nodes.Write(rest.Add(index == 0 ? " ORDER BY " : ", "), select.Order[index].Key).Add(functions.Direction(select.Order[index]));
        }

        Page(rest, select);
        return select.Sources.Count == 0 ? sql.Add(rest) : From(sql.Add(" FROM "), select.Sources, select).Add(rest);
    }

    private static Template Number(Template sql, Func<Run, long> count, Dialect dialect) => sql.Parameter(dialect.PlainForm(Column.AnyInteger), run => count(run));

    private string AliasOf(Source source) =>
        aliases.TryGetValue(source, out string? alias) ? alias : aliases[source] = "t" + aliases.Count.ToString(CultureInfo.InvariantCulture);

    private void Page(Template sql, SqlSelect select)
    {
        if (select.IsPaged)
        {
            sql.Add(" LIMIT ");
            _ = select.Limit is null ? sql.Add(functions.Dialect.NoLimit) : select.Limit == Operators.One ? sql.Add("1") : Number(sql, select.Limit, functions.Dialect);
            _ = select.Offset is null ? sql : Number(sql.Add(" OFFSET "), select.Offset, functions.Dialect);
        }
    }

    private Template From(Template sql, List<Source> sources, SqlSelect select)
    {
        var parts = new Stack<Template>();
        for (int index = sources.Count - 1; index >= 0; index--)
        {
            Source source = sources[index];
            if (index == 0 || !source.IsLookup || needed.ContainsKey(source))
            {
                Template on = index == 0 ? new Template() : nodes.Write(new Template().Add(" ON "), source.On);
                parts.Push(new Template().Add(index == 0 ? "" : source.IsLeft ? " LEFT JOIN " : " JOIN ").Add(Alone(source, select)).Add(on));
            }
        }

        return parts.Aggregate(sql, (all, part) => all.Add(part));
    }

    private Template Alone(Source source, SqlSelect select)
    {
        int first = mentions.Count;
        Template sql = source switch
        {
            RawSource raw => RawRows.Write(raw, functions),
            TableSource table => new Template().Add(tableName(table.Table)),
            NestedSource nested => From(new Template().Add("("), nested.Sources, select).Add(")"),
            _ => Derived((DerivedSource)source),
        };
        Tables.AddRange(source is TableSource mapped ? [mapped.Table] : []);
        needed.Remove(source);
        List<Source> outside = [.. mentions.Skip(first).Where(needed.ContainsKey)];
        bool isLateral = outside.Intersect(select.VisibleSources).Any();
        if (isLateral ? !functions.HasLateral || source is NestedSource : outside.Count > 0 && source is DerivedSource && !functions.CorrelatesTables)
        {
            throw new Refusal(
                "an inner query uses the outer row for more than finding its list or its key, before a Skip, Take, Distinct, GroupBy, " +
                "Concat or left join, which this database cannot do. Move that use after the operator");
        }

        return source is NestedSource ? sql : new Template().Add(isLateral ? "LATERAL " : "").Add(sql).Add(" " + AliasOf(source));
    }

    private Template Derived(DerivedSource table)
    {
        HashSet<string> names = needed.TryGetValue(table, out HashSet<string>? found) ? found : [];
        List<SqlColumn> groups = table.Selects.First().Groups;
        List<(SqlColumn Column, SqlNode[] Nodes)> kept = table.Columns.FindAll(it => names.Contains(it.Column.Name) || groups.Contains(it.Column));

        // By number, because a server does not see that two parameters have one value.
        string groupBy = groups.Count == 0 ? "" : " GROUP BY " + string.Join(", ", groups.Select(group => kept.FindIndex(it => it.Column == group) + 1));
        (var sql, int index) = (new Template(), 0);
        foreach (SqlSelect select in table.Selects)
        {
            List<(string, SqlNode)> columns = [.. kept.Select(it => ("{0} AS " + it.Column.Name, it.Nodes[index]))];
            Write(sql.Add(index++ == 0 ? "(" : " UNION ALL "), select, columns, isOrdered: false, groupBy);
        }

        return sql.Add(")");
    }
}
