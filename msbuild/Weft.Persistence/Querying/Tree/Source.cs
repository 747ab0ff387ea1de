using System.Globalization;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Querying;

/// <summary>One part of a FROM clause, and how it is joined to those before it.</summary>
internal abstract class Source
{
    public SqlNode On { get; set; } = Nodes.True;

    public bool IsLeft { get; set; }

    /// <summary>Whether it gives exactly one row for each, so that it can be left out if nothing names it.</summary>
    public bool IsLookup { get; set; }

    public virtual IEnumerable<Source> Visible => [this];

    public virtual IEnumerable<SqlSelect> Selects => [];

    public virtual IEnumerable<SqlNode> Parts => [On];
}

/// <summary>Rows with the columns of a mapped table.</summary>
internal class TableSource(SqlTable table) : Source
{
    private readonly Dictionary<Column, SqlNode> cells = [];

    public SqlTable Table => table;

    public SqlNode Cell(Column column) => cells.TryGetValue(column, out SqlNode? cell)
        ? cell
        : cells[column] = new SqlColumn(this, column.Name, column.Type, IsLeft || !column.IsKey) { Stored = column };
}

/// <summary>The user's SQL in place of a table: its text, with a value between each two pieces.</summary>
internal sealed class RawSource(Table table, List<string> pieces, List<SqlValue> values) : TableSource(table)
{
    public const string Position = "weft_position";

    public List<string> Pieces => pieces;

    public List<SqlValue> Values => values;
}

/// <summary>One select, or the rows of several after another. Columns are added as they are needed.</summary>
internal sealed class DerivedSource(params SqlSelect[] selects) : Source
{
    private readonly Dictionary<SqlNode, SqlNode> exported = [];

    /// <summary>Each with what it is in each select.</summary>
    public List<(SqlColumn Column, SqlNode[] Nodes)> Columns { get; } = [];

    public override IEnumerable<SqlSelect> Selects => selects;

    public override IEnumerable<SqlNode> Parts => [On, .. Columns.SelectMany(it => it.Nodes), .. selects.SelectMany(it => it.Parts)];

    public SqlColumn Add(params SqlNode[] nodes)
    {
        string name = "c" + Columns.Count.ToString(CultureInfo.InvariantCulture);
        SqlNode typed = Array.Find(nodes, it => it is not SqlValue { IsNull: true }) ?? nodes[0];
        var column = new SqlColumn(this, name, typed.Type, nodes.Any(it => it.IsNullable)) { Stored = typed.Stored };
        Columns.Add((column, nodes));
        return column;
    }

    /// <summary>What a node of the select is called outside. One that does not depend on the select stays as it is.</summary>
    public SqlNode Export(SqlNode node) => exported.TryGetValue(node, out SqlNode? column)
        ? column
        : exported[node] = selects[0].IsNamedBy(node) ? Add(node) : node;
}

/// <summary>Joins in parentheses, which are all there or all missing.</summary>
internal sealed class NestedSource(List<Source> sources) : Source
{
    public List<Source> Sources => sources;

    public override IEnumerable<Source> Visible => sources.SelectMany(it => it.Visible);

    public override IEnumerable<SqlNode> Parts => [On, .. sources.SelectMany(it => it.Parts)];
}
