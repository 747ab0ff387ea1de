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

/// <summary>Who gives a column its values. The queries of the catalog give these numbers.</summary>
internal enum ColumnOrigin
{
    Given = 0,
    Counter = 1,
    Computed = 2,
}

internal sealed class DeclaredColumn(string type, bool isNullable, bool hasDefault, ColumnOrigin origin)
{
    public ColumnOrigin Origin => origin;

    /// <summary>As <see cref="Dialect.FormOf"/> wants it.</summary>
    public string Type => type;

    public bool IsNullable => isNullable;

    public bool HasDefault => hasDefault;
}

internal sealed class ForeignKey(string schema, bool needsSchema, string table, OnDelete rule)
{
    public string Schema => schema;

    /// <summary>The table that refers.</summary>
    public string Table => table;

    public OnDelete Rule => rule;

    public List<(string From, string To)> Columns { get; } = [];

    public bool IsIn(SqlTable mapped, Dialect dialect) =>
        (dialect.SchemaOf(mapped) is { Length: > 0 } own ? dialect.Names.Equals(schema, own) : !needsSchema) && dialect.Names.Equals(table, mapped.Name);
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
    private readonly HashSet<SqlTable> writable = [];

    /// <summary>What <see cref="HasRow"/> has found out for the statement that is being composed.</summary>
    private readonly Dictionary<string, bool> probes = [];

    /// <summary>The questions of code that must not block. Null while a question is simply put to the database.</summary>
    private List<Func<Mode, Task>>? unanswered;
    private bool isDecoding;
    private int composers;

    public Database Database => database;

    /// <summary>The schemas of the mapped tables that a delete has concerned.</summary>
    public HashSet<string> Schemas { get; } = [""];

    /// <summary>Whether an answer has been made up. What follows from it is written again, and must not be kept.</summary>
    public bool IsGuessing => unanswered?.Count > 0;

    public bool IsComposing => composers > 0;

    /// <summary>
    /// Runs code that writes SQL, and so may ask the catalog. It cannot await, so in the asynchronous mode it gets made-up
    /// answers, and runs again once the real ones are in.
    /// </summary>
    public async Task<T> Compose<T>(Func<T> write, Mode mode)
    {
        composers++;
        try
        {
            while (true)
            {
                List<Func<Mode, Task>>? questions = mode.IsAsync ? [] : null;
                T written = Asking(questions, write);
                if (questions is not { Count: > 0 })
                {
                    return written;
                }

                foreach (Func<Mode, Task> ask in questions)
                {
                    await ask(mode);
                }
            }
        }
        finally
        {
            if (--composers == 0)
            {
                probes.Clear();
            }
        }
    }

    /// <summary>Reads a row in the asynchronous mode. No value may rest on a guess, so a question interrupts the reading.</summary>
    public async Task Decode(Action<RowReader> read, RowReader row, Mode mode)
    {
        while (true)
        {
            SqlTable unknown;
            try
            {
                isDecoding = true;
                read(row);
                return;
            }
            catch (UnknownTableException interruption)
            {
                unknown = interruption.Table;
            }
            finally
            {
                isDecoding = false;
            }

            await Columns(unknown, mode);
        }
    }

    public ColumnForm ReadingFormOf(Column column) =>
        readingForms.TryGetValue(column, out ColumnForm? form) ? form : Kept(readingForms, column, database.Dialect.ReadingForm(column, this));

    public ColumnForm FormOf(Column column)
    {
        if (!column.IsPlaced)
        {
            return database.Dialect.PlainForm(column);
        }

        return forms.TryGetValue(column, out ColumnForm? form) ? form : Kept(forms, column, database.Dialect.FormOf(column, this));
    }

    /// <summary>Null if the database lacks the column.</summary>
    public DeclaredColumn? Find(Column column)
    {
        if (!tables.ContainsKey(column.Table) && unanswered is not null)
        {
            unanswered.Add(mode => Columns(column.Table, mode));
            return null;
        }

        return isDecoding && !tables.ContainsKey(column.Table) ? throw new UnknownTableException(column.Table) : Find(column, Mode.Sync).Now();
    }

    public async Task<DeclaredColumn?> Find(Column column, Mode mode) =>
        (await Columns(column.Table, mode)).TryGetValue(column.Name, out DeclaredColumn? found) ? found : null;

    /// <summary>For a form whose SQL depends on the rows.</summary>
    public bool HasRow(SqlText sql)
    {
        if (unanswered is null)
        {
            return database.HasRow(sql, Mode.Sync).Now();
        }

        string question = string.Join("\0", [sql, .. sql.Arguments]);
        if (!probes.TryGetValue(question, out bool hasRow))
        {
            unanswered.Add(async mode => probes[question] = await database.HasRow(sql, mode));
        }

        return hasRow;
    }

    /// <summary>Checks the table, and for a save that must not block, asks ahead all that writing its values would.</summary>
    public async Task ReadyToWrite(SqlTable table, Mode mode)
    {
        if (!writable.Contains(table))
        {
            await database.Dialect.CheckCanSave(database, table, mode);
            writable.Add(table);
        }

        if (mode.IsAsync && table.Columns.Exists(database.Dialect.AsksAbout))
        {
            await Columns(table, mode);
        }
    }

    /// <summary>Empty if there is no such table.</summary>
    public async Task<Dictionary<string, DeclaredColumn>> ReadColumns(SqlTable table, Mode mode)
    {
        var columns = new Dictionary<string, DeclaredColumn>(database.Dialect.Names);
        await database.Query(
            database.Dialect.DeclaredColumns(database.Sql(), table),
            null,
            row => columns[row.Text(0)] = new(row.Text(1), isNullable: row.Text(2) == "y", hasDefault: row.Text(3) == "y", (ColumnOrigin)row.Integer(4)),
            mode);
        return columns;
    }

    public async Task<List<ForeignKey>> ForeignKeysTo(string schema, string table, Mode mode) =>
        foreignKeys.TryGetValue((schema, table), out List<ForeignKey>? keys)
            ? keys
            : foreignKeys[(schema, table)] = await database.Dialect.ForeignKeysTo(database, schema, table, mode);

    /// <summary>Reads the rows of a query for a key's number, its table's schema and name, its rule, one pair of its columns, and whether the table's name alone would not lead to it.</summary>
    public static async Task<List<ForeignKey>> ReadForeignKeys(Database database, SqlText sql, Mode mode)
    {
        var keys = new Dictionary<(string Schema, string Table, string Number), ForeignKey>();
        await database.Query(sql, null, Add, mode);
        return [.. keys.Values];

        void Add(RowReader row)
        {
            if (!keys.TryGetValue((row.Text(1), row.Text(2), row.Text(0)), out ForeignKey? key))
            {
                keys.Add((row.Text(1), row.Text(2), row.Text(0)), key = new ForeignKey(row.Text(1), row.Text(6) == "y", row.Text(2), RuleOf(row.Text(3))));
            }

            key.Columns.Add((row.Text(4), row.Text(5)));
        }
    }

    /// <summary>For when tables have been created, or may be before the next try.</summary>
    public void Forget()
    {
        tables.Clear();
        foreignKeys.Clear();
        forms.Clear();
        readingForms.Clear();
        writable.Clear();
    }

    private async Task<Dictionary<string, DeclaredColumn>> Columns(SqlTable table, Mode mode) =>
        tables.TryGetValue(table, out Dictionary<string, DeclaredColumn>? columns) ? columns : tables[table] = await ReadColumns(table, mode);

    private ColumnForm Kept(Dictionary<Column, ColumnForm> known, Column column, ColumnForm form) => IsGuessing ? form : known[column] = form;

    private T Asking<T>(List<Func<Mode, Task>>? questions, Func<T> write)
    {
        (List<Func<Mode, Task>>? outer, unanswered) = (unanswered, questions);
        try
        {
            return write();
        }
        finally
        {
            unanswered = outer;
        }
    }

    // PostgreSQL has letters.
    private static OnDelete RuleOf(string rule) => rule switch
    {
        "SET NULL" or "n" => OnDelete.SetNull,
        "SET DEFAULT" or "d" => OnDelete.SetDefault,
        "CASCADE" or "c" => OnDelete.Cascade,
        "RESTRICT" or "r" => OnDelete.Restrict,
        _ => OnDelete.NoAction,
    };

    private sealed class UnknownTableException(SqlTable table) : Exception
    {
        public SqlTable Table => table;
    }
}
