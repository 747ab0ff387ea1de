using Weft.Persistence.Mapping;

namespace Weft.Persistence.Sql;

/// <summary>A foreign key's ON DELETE. Where two keys share a column, the later of these decides.</summary>
internal enum OnDelete
{
    NoAction,
    SetNull,
    SetDefault,
    Cascade,
    Restrict,
}

internal sealed class DeclaredColumn(string type, bool isNullable, bool hasDefault)
{
    /// <summary>As <see cref="Dialect.FormOf"/> wants it.</summary>
    public string Type => type;

    public bool IsNullable => isNullable;

    public bool HasDefault => hasDefault;
}

internal sealed class ForeignKey(string schema, string table, OnDelete rule)
{
    /// <summary>Empty where the table's name alone leads to it, as that of a mapped table does.</summary>
    public string Schema => schema;

    /// <summary>The table that refers.</summary>
    public string Table => table;

    public OnDelete Rule => rule;

    public List<(string From, string To)> Columns { get; } = [];

    public bool IsIn(SqlTable mapped, Dialect dialect) => schema.Length == 0 && dialect.Names.Equals(table, mapped.Name);
}

/// <summary>
/// What the database itself declares, which a mapping of existing tables need not repeat. Each manager asks anew, since
/// an answer from before a migration would damage rows. Many managers only load, so that needs no answer.
/// </summary>
internal sealed class Catalog(Database database)
{
    private readonly Dictionary<SqlTable, Dictionary<string, DeclaredColumn>> tables = [];
    private readonly Dictionary<(string Schema, string Table), List<ForeignKey>> foreignKeys = [];
    private readonly Dictionary<Column, ColumnForm> forms = [];
    private readonly Dictionary<Column, ColumnForm> readingForms = [];

    public Database Database => database;

    public ColumnForm ReadingFormOf(Column column) =>
        readingForms.TryGetValue(column, out ColumnForm? form) ? form : readingForms[column] = database.Dialect.ReadingForm(column, this);

    public ColumnForm FormOf(Column column)
    {
        if (!column.IsPlaced)
        {
            return database.Dialect.PlainForm(column);
        }

        return forms.TryGetValue(column, out ColumnForm? form) ? form : forms[column] = database.Dialect.FormOf(column, this);
    }

    /// <summary>Null if the database lacks the column.</summary>
    public DeclaredColumn? Find(Column column)
    {
        if (!tables.TryGetValue(column.Table, out Dictionary<string, DeclaredColumn>? columns))
        {
            tables.Add(column.Table, columns = ReadColumns(column.Table));
        }

        return columns.TryGetValue(column.Name, out DeclaredColumn? found) ? found : null;
    }

    /// <summary>Empty if there is no such table.</summary>
    public Dictionary<string, DeclaredColumn> ReadColumns(SqlTable table)
    {
        var columns = new Dictionary<string, DeclaredColumn>(database.Dialect.Names);
        database.Query(database.Dialect.DeclaredColumns(database.Sql(), table.Name), null, row =>
            columns[row.Text(0)] = new(row.Text(1), isNullable: row.Text(2) == "y", hasDefault: row.Text(3) == "y"));
        return columns;
    }

    public List<ForeignKey> ForeignKeysTo(string schema, string table) => foreignKeys.TryGetValue((schema, table), out List<ForeignKey>? keys)
        ? keys
        : foreignKeys[(schema, table)] = database.Dialect.ForeignKeysTo(database, schema, table);

    /// <summary>Reads the rows of a query for a key's number, its table's schema and name, its rule, and one pair of its columns.</summary>
    public static List<ForeignKey> ReadForeignKeys(Database database, SqlText sql)
    {
        var keys = new Dictionary<(string Table, string Number), ForeignKey>();
        database.Query(sql, null, row =>
        {
            if (!keys.TryGetValue((row.Text(2), row.Text(0)), out ForeignKey? key))
            {
                keys.Add((row.Text(2), row.Text(0)), key = new ForeignKey(row.Text(1), row.Text(2), RuleOf(row.Text(3))));
            }

            key.Columns.Add((row.Text(4), row.Text(5)));
        });
        return [.. keys.Values];
    }

    /// <summary>For when tables have been created, or may be before the next try.</summary>
    public void Forget()
    {
        tables.Clear();
        foreignKeys.Clear();
        forms.Clear();
        readingForms.Clear();
    }

    // SQLite has words, and PostgreSQL letters.
    private static OnDelete RuleOf(string rule) => rule switch
    {
        "SET NULL" or "n" => OnDelete.SetNull,
        "SET DEFAULT" or "d" => OnDelete.SetDefault,
        "CASCADE" or "c" => OnDelete.Cascade,
        "RESTRICT" or "r" => OnDelete.Restrict,
        _ => OnDelete.NoAction,
    };
}
