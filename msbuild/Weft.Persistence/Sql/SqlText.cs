using System.Text;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Sql;

/// <summary>A statement being written. Names get in only quoted, and values only as parameters.</summary>
internal sealed class SqlText(Dialect dialect, Catalog catalog, bool isPositional)
{
    private readonly StringBuilder text = new();
    private string? alias;

    public Dialect Dialect => dialect;

    public bool IsPositional => isPositional;

    /// <summary>The text of a statement that was written before, so that only its arguments are new.</summary>
    public string? Whole { get; set; }

    public List<ColumnForm> Parameters { get; } = [];

    public List<object?> Arguments { get; } = [];

    public static string ParameterName(int index) => "@p" + index;

    public SqlText Append(string sql)
    {
        text.Append(sql);
        return this;
    }

    public SqlText Name(string name) => Append(Dialect.Quote(name));

    public SqlText Table(SqlTable table) => Append(Dialect.NameOf(table));

    public SqlText Column(Column column) => Append(Qualified(column));

    public SqlText Selected(Column column) => Append(catalog.ReadingFormOf(column).Selected(Qualified(column)));

    public SqlText Compared(Column column) => Append(catalog.FormOf(column).Compared(Qualified(column)));

    public SqlText Normalized(Column column) => Append(catalog.FormOf(column).Normalized(Qualified(column)));

    /// <summary>Compares a column that a query knows by another name.</summary>
    public SqlText Compare(Column column, string name, string sign, object value)
    {
        alias = name;
        catalog.FormOf(column).Compare(this, sign, value);
        alias = null;
        return this;
    }

    public SqlText Parameter(Column column, object? value = null) => Append(Bind(catalog.FormOf(column), value));

    /// <summary>Adds an argument, and returns the expression for it, which must be appended once.</summary>
    public string Bind(ColumnForm form, object? value)
    {
        Parameters.Add(form);
        Arguments.Add(value);
        return form.Parameter(isPositional ? "?" : ParameterName(Parameters.Count - 1));
    }

    public SqlText Equal(Column column, object? value) => Column(column).Append(" = ").Parameter(column, value);

    public SqlText Columns(KeyColumns key) => Each(key.Columns, ", ", column => Column(column));

    public SqlText Selected(KeyColumns key) => Each(key.Columns, ", ", column => Selected(column));

    public SqlText Equal(KeyColumns columns, ObjectId key) => columns.Single is Column only
        ? Equal(only, columns.ValueOf(key, 0))
        : Each(Enumerable.Range(0, columns.Columns.Length), " AND ", part => Equal(columns.Columns[part], columns.ValueOf(key, part)));

    public SqlText Equal(KeyColumns left, KeyColumns right) =>
        Each(Enumerable.Range(0, left.Columns.Length), " AND ", part => Column(left.Columns[part]).Append(" = ").Column(right.Columns[part]));

    public SqlText Among(KeyColumns columns, IEnumerable<ObjectId> keys) => columns.Single is Column only
        ? Column(only).Append(" IN (").Each(keys, ", ", key => Parameter(only, columns.ValueOf(key, 0))).Append(")")
        : Append("(").Each(keys, " OR ", key => Equal(columns, key)).Append(")");

    /// <summary>The start of an update of some columns, to the values that a row has for them.</summary>
    public SqlText Update(SqlTable table, IEnumerable<Column> columns, object?[] row) => Append("UPDATE ").Table(table).Append(" SET ")
        .Each(columns, ", ", column => Name(column.Name).Append(" = ").Parameter(column, row[column.Ordinal]));

    public SqlText Each<T>(IEnumerable<T> items, string separator, Action<T> write)
    {
        string before = "";
        foreach (T item in items)
        {
            Append(before);
            write(item);
            before = separator;
        }

        return this;
    }

    /// <summary>Selects whole rows, and after them one more column if it is given.</summary>
    public SqlText Select(Table table, Column? extra = null) => Append("SELECT ")
        .Each(extra is null ? table.Columns : [.. table.Columns, extra], ", ", column => Selected(column))
        .Append(" FROM ").Table(table);

    public SqlText Returning(Column column) => Append(" RETURNING ").Selected(column);

    public override string ToString() => Whole ?? text.ToString();

    // SQLite would take a lone quoted name that is no column for a string.
    private string Qualified(Column column) => alias ?? Dialect.Quote(column.Table.Name) + "." + Dialect.Quote(column.Name);
}
