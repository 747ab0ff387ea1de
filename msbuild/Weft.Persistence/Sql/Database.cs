using System.Data;
using System.Data.Common;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Sql;

/// <summary>A connection, its transaction, and the commands that are worth keeping.</summary>
internal sealed class Database : IDisposable
{
    private const int KeptStatements = 256;

    private readonly DbConnection connection;
    private readonly bool isPositional;
    private readonly bool closesConnection;
    private readonly Dictionary<string, Statement> statements = [];
    private DbTransaction? transaction;
    private int openReaders;

    public Database(DbConnection connection, SqlDialect dialect)
    {
        this.connection = connection;
        (Dialect, Catalog) = (Dialect.Of(dialect), new Catalog(this));
        isPositional = connection.GetType().Name is "OdbcConnection" or "OleDbConnection";
        closesConnection = connection.State == ConnectionState.Closed;
        if (closesConnection)
        {
            connection.Open();
        }
    }

    public Dialect Dialect { get; }

    public Catalog Catalog { get; }

    public bool IsDisposed { get; private set; }

    public SqlText Sql() => new(Dialect, Catalog, isPositional);

    public void CheckOpen()
    {
        if (IsDisposed)
        {
            throw new ObjectDisposedException(
                nameof(PersistenceManager),
                "The manager is disposed. A relation that is needed afterwards must be read before.");
        }
    }

    /// <summary>The statement with its arguments bound. It stays valid until the transaction, if any, ends.</summary>
    public Statement Prepare(SqlText sql)
    {
        CheckOpen();
        string text = sql.ToString();
        if (!statements.TryGetValue(text, out Statement? statement))
        {
            TrimStatements();
            statements.Add(text, statement = new Statement(connection.CreateCommand(), sql));
        }

        statement.Command.Transaction = transaction;
        statement.Bind(sql);
        return statement;
    }

    public int Execute(SqlText sql) => Prepare(sql).Command.ExecuteNonQuery();

    public bool HasRow(SqlText sql) => Prepare(sql).Command.ExecuteScalar() is not null;

    /// <summary>For a pragma, which may act when it is prepared and not when it runs. Returns its first value.</summary>
    public object? ExecuteOnce(string sql)
    {
        using DbCommand command = connection.CreateCommand();
        (command.CommandText, command.Transaction) = (sql, transaction);
        return command.ExecuteScalar();
    }

    /// <summary>Calls <paramref name="read"/> for each row. A failure is explained by <paramref name="table"/> if it can be.</summary>
    public void Query(SqlText sql, Table? table, Action<RowReader> read)
    {
        try
        {
            Read(Prepare(sql), read);
        }
        catch (DbException failure) when (table is not null && transaction is null)
        {
            Schema.Explain(this, table.WithLinks, failure);
            throw;
        }
    }

    public void InTransaction(Action work)
    {
        CheckOpen();
        try
        {
            // Disposing rolls back, unless the commit has succeeded.
            using DbTransaction started = transaction = connection.BeginTransaction();
            work();
            started.Commit();
        }
        finally
        {
            transaction = null;
        }
    }

    public void Dispose()
    {
        if (!IsDisposed)
        {
            IsDisposed = true;
            DropStatements();
            if (closesConnection)
            {
                connection.Close();
            }
        }
    }

    private void Read(Statement statement, Action<RowReader> read)
    {
        openReaders++;
        try
        {
            using DbDataReader reader = statement.Command.ExecuteReader();
            var row = new RowReader(reader, Dialect, Catalog);
            while (reader.Read())
            {
                read(row);
            }
        }
        finally
        {
            openReaders--;
        }
    }

    private void TrimStatements()
    {
        if (statements.Count >= KeptStatements && transaction is null && openReaders == 0)
        {
            DropStatements();
        }
    }

    private void DropStatements()
    {
        foreach (Statement statement in statements.Values)
        {
            statement.Dispose();
        }

        statements.Clear();
    }
}
