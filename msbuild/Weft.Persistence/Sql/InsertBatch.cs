using Weft.Persistence.Mapping;

namespace Weft.Persistence.Sql;

/// <summary>Rows that wait to be inserted by one command. A row's version, if it has one, starts at zero.</summary>
internal sealed class InsertBatch(Database database, SqlTable table, Column[] columns, int mostRows)
{
    /// <summary>In characters or bytes, and far below what a server takes in one message.</summary>
    private const int LargestSize = 250_000;

    private readonly int capacity = columns.Length == 0 ? 1 : Math.Max(1, Math.Min(mostRows, database.Dialect.RowsPerInsert(columns.Length)));
    private (Statement Statement, int Rows) last;
    private long size;

    public SqlTable Table => table;

    public Column[] Columns => columns;

    /// <summary>The key, if the database is to choose it.</summary>
    public Column? Generated { get; set; }

    /// <summary>Whether a row that the table has already is no failure.</summary>
    public bool SkipsDuplicates { get; set; }

    /// <summary>Row after row.</summary>
    public List<object?> Cells { get; } = [];

    public int Rows { get; private set; }

    public bool IsFull => Rows == capacity || size > LargestSize;

    public static int SizeOf(object? value) => value is string text ? text.Length : value is byte[] bytes ? bytes.Length : 0;

    /// <summary>Takes a row that has its values by column ordinal.</summary>
    public void Add(object?[] row)
    {
        foreach (Column column in columns)
        {
            object? value = row[column.Ordinal];
            Cells.Add(value);
            size += column.Kind is ValueKind.Text or ValueKind.Bytes ? SizeOf(value) : 0;
        }

        Rows++;
    }

    /// <summary>Inserts the rows, and returns their generated keys in the same order.</summary>
    public async Task<List<long>> Flush(Mode mode)
    {
        List<long> keys = Rows == 0 ? [] : await database.Dialect.Insert(database, this, mode);
        if (Generated is not null && keys.Count != Rows)
        {
            throw new PersistenceException(
                $"The database generates no value for {Generated.Describe()}. Map the key to a member, with generated=\"false\".");
        }

        Cells.Clear();
        (Rows, size) = (0, 0);
        return keys;
    }

    /// <summary>Writes up to the values, of which <see cref="Version"/> gives the last.</summary>
    public SqlText Head()
    {
        SqlText sql = database.Sql().Append("INSERT INTO ").Table(table);
        Column[] all = table is Table { Version: Column version } ? [.. columns, version] : columns;
        return all.Length == 0 ? sql : sql.Append(" (").Each(all, ", ", column => sql.Name(column.Name)).Append(")");
    }

    public SqlText Version(SqlText sql) => table is Table { Version: not null } ? sql.Append(columns.Length == 0 ? "0" : ", 0") : sql;

    /// <summary>The statement with a list of values for each row, bound.</summary>
    public async Task<Statement> AsValues(Mode mode)
    {
        if (last.Rows != Rows)
        {
            SqlText sql = Head();
            if (columns.Length == 0 && table is not Table { Version: not null })
            {
                sql.Append(database.Dialect.DefaultValues);
            }
            else
            {
                sql.Append(" VALUES ").Each(Enumerable.Range(0, Rows), ", ", _ =>
                    Version(sql.Append("(").Each(columns, ", ", column => sql.Parameter(column))).Append(")"));
            }

            last = (await database.Prepare(database.Dialect.EndInsert(sql, this), mode), Rows);
        }

        last.Statement.Bind(Cells);
        return last.Statement;
    }
}
