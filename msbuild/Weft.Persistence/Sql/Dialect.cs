using System.Data;
using Weft.Persistence.Mapping;
using Weft.Persistence.Transactions;

namespace Weft.Persistence.Sql;

/// <summary>Where the databases differ.</summary>
internal abstract class Dialect
{
    /// <summary>The function that gives the position of one text in another, minding letter case.</summary>
    public abstract string Position { get; }

    /// <summary>Equality under which two NULLs are equal.</summary>
    public abstract string Same { get; }

    public abstract string NoLimit { get; }

    /// <summary>Follows the table in an insert that names no column.</summary>
    public virtual string DefaultValues => " DEFAULT VALUES";

    /// <summary>Ends a query that keeps others from changing its rows.</summary>
    public abstract string Lock { get; }

    /// <summary>
    /// Whether a transaction that got a generated key can take the following numbers for itself. Such a database is in the
    /// process, where a command costs no round trip.
    /// </summary>
    public abstract bool HasOneWriter { get; }

    /// <summary>Whether numbers arrive as numbers, and not as text.</summary>
    public abstract bool SelectsNumbers { get; }

    public abstract StringComparer Names { get; }

    public static Dialect Of(SqlDialect dialect) => dialect switch
    {
        SqlDialect.Sqlite => SqliteDialect.Instance,
        SqlDialect.PostgreSql => PostgreSqlDialect.Instance,
        SqlDialect.MariaDb => MariaDbDialect.Instance,
        _ => throw new ArgumentOutOfRangeException(nameof(dialect)),
    };

    public virtual string Quote(string name) => "\"" + name.Replace("\"", "\"\"") + "\"";

    /// <summary>Quoted, and with its schema.</summary>
    public virtual string NameOf(SqlTable table) => (SchemaOf(table) is { Length: > 0 } schema ? Quote(schema) + "." : "") + Quote(table.Name);

    /// <summary>Empty where the table's name alone is to lead to it.</summary>
    public virtual string SchemaOf(SqlTable table) => table.Schema ?? "";

    public virtual string AsText(string expression) => $"CAST({expression} AS text)";

    /// <summary>The level of a connection's own transaction that stands in for an ambient one.</summary>
    public virtual IsolationLevel LevelFor(System.Transactions.IsolationLevel level) =>
        (IsolationLevel)Enum.Parse(typeof(IsolationLevel), level.ToString());

    /// <summary>Whether writing or comparing the column's values can need its declared type.</summary>
    public abstract bool AsksAbout(Column column);

    /// <summary>Whether <see cref="ReadingForm"/> asks the catalog, which a server cannot answer amid the rows of a query.</summary>
    public virtual bool AsksBeforeReading(Column column) => false;

    /// <summary>The form of a value that is of no column.</summary>
    public abstract ColumnForm PlainForm(Column column);

    /// <summary>Asks the catalog only about a column whose declared type can change what a value means.</summary>
    public abstract ColumnForm FormOf(Column column, Catalog catalog);

    /// <summary>A form that is good for selecting and decoding, and does not ask the catalog for the usual values.</summary>
    public abstract ColumnForm ReadingForm(Column column, Catalog catalog);

    /// <summary>A query for the fields of <see cref="DeclaredColumn"/>, after the name. It has no rows if there is no such table.</summary>
    public abstract SqlText DeclaredColumns(SqlText sql, SqlTable table);

    /// <summary>A query that has a row if the table is a view or has a trigger, so that its columns do not show what an insert needs.</summary>
    public abstract SqlText InsertHooks(SqlText sql, SqlTable table);

    /// <summary>The foreign keys, in any table, that lead to a table. The schema is as <see cref="SchemaOf"/> gives it.</summary>
    public abstract Task<List<ForeignKey>> ForeignKeysTo(Database database, string schema, string table, Mode mode);

    /// <summary>As <see cref="UnitOfWork.Write"/>, but the database acts on its foreign keys, whatever the connection's setting.</summary>
    public virtual Task<SaveMark?> WithForeignKeys(Database database, Func<Task> work, Mode mode) => database.Unit.Write(work, mode);

    /// <summary>Throws if the database would not keep a save's promises.</summary>
    public virtual Task CheckCanSave(Database database, SqlTable table, Mode mode) => Task.CompletedTask;

    public abstract int RowsPerInsert(int columns);

    /// <summary>Appends what follows the values.</summary>
    public virtual SqlText EndInsert(SqlText sql, InsertBatch batch) =>
        batch.Generated is Column key ? sql.Returning(key) : sql.Append(batch.SkipsDuplicates ? " ON CONFLICT DO NOTHING" : "");

    /// <summary>Returns the keys that were generated, in the order of the rows.</summary>
    public virtual async Task<List<long>> Insert(Database database, InsertBatch batch, Mode mode) =>
        await RunInsert(database, await batch.AsValues(mode), batch, mode);

    /// <summary>Puts a number where only this session sees it, and where a rollback takes it back.</summary>
    public abstract Task WriteMark(Database database, int number, Mode mode);

    /// <summary>Zero if the session has none.</summary>
    public abstract Task<int> ReadMark(Database database, Mode mode);

    protected static async Task<List<long>> RunInsert(Database database, Statement insert, InsertBatch batch, Mode mode)
    {
        var keys = new List<long>();
        if (batch.Generated is not Column key)
        {
            await database.Execute(insert, mode);
            return keys;
        }

        await database.Read(insert, row => keys.AddRange(row.Read(key, 0) is object it ? [ObjectId.From(it).Integer] : []), mode);
        return keys;
    }
}
