using System.Data;
using System.Data.Common;
using Weft.Persistence.Mapping;
using Weft.Persistence.Transactions;

namespace Weft.Persistence.Sql;

/// <summary>Runs all of a manager's commands, and keeps them for use again.</summary>
internal sealed class Database : IDisposable
{
    private const int KeptStatements = 256;

    /// <summary>Preparing is a round trip of its own, which a command that runs seldom never earns back.</summary>
    private const int RunsBeforePreparing = 5;

    private readonly DbConnection connection;
    private readonly bool isPositional;
    private readonly bool closesConnection;
    private readonly Dictionary<string, Statement> statements = [];
    private int openReaders;

    public Database(DbConnection connection, SqlDialect dialect)
    {
        this.connection = connection;
        (Dialect, Catalog, Unit) = (Dialect.Of(dialect), new Catalog(this), new UnitOfWork(this, connection));
        isPositional = connection.GetType().Name is "OdbcConnection" or "OleDbConnection";
        closesConnection = connection.State == ConnectionState.Closed;
        if (closesConnection)
        {
            connection.Open();
        }
    }

    public Dialect Dialect { get; }

    public Catalog Catalog { get; }

    public UnitOfWork Unit { get; }

    public Provider Provider { get; } = new();

    public Action<string>? Log { get; set; }

    public bool Prepares { get; set; } = true;

    public bool IsSaving { get; set; }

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

        if (Provider.IsWaiting)
        {
            throw new InvalidOperationException(
                "The manager is still waiting for the database. Await each of its calls before you use it or its objects again.");
        }
    }

    /// <summary>A save would take a change that is made while it waits for one that it has written.</summary>
    public void CheckNotSaving()
    {
        if (IsSaving)
        {
            CheckOpen();
        }
    }

    /// <summary>The statement with its arguments bound. It stays valid until the save, if any, ends.</summary>
    public async Task<Statement> Prepare(SqlText sql, Mode mode)
    {
        CheckOpen();
        string text = sql.ToString();
        if (!statements.TryGetValue(text, out Statement? statement))
        {
            TrimStatements();
            statements.Add(text, statement = new Statement(connection.CreateCommand(), text, sql.Parameters.Count));
        }

        await Catalog.Compose(() => statement.Bind(sql), mode);
        return statement;
    }

    public async Task<int> Execute(SqlText sql, Mode mode) => await Execute(await Prepare(sql, mode), mode);

    public async Task<int> Execute(Statement statement, Mode mode)
    {
        await Ready(statement, mode);
        return await Provider.ExecuteNonQuery(statement.Command, mode);
    }

    /// <summary>The first value of the first row; null if there is no row.</summary>
    public async Task<object?> Scalar(SqlText sql, Mode mode)
    {
        Statement statement = await Prepare(sql, mode);
        await Ready(statement, mode);
        return await Provider.ExecuteScalar(statement.Command, mode);
    }

    public async Task<bool> HasRow(SqlText sql, Mode mode) => await Scalar(sql, mode) is not null;

    /// <summary>For what cannot be prepared, such as a pragma, which may act then and not when it runs. Returns its first value.</summary>
    public async Task<object?> ExecuteOnce(string sql, Mode mode)
    {
        using var statement = new Statement(connection.CreateCommand(), sql, 0);
        await Ready(statement, mode);
        return await Provider.ExecuteScalar(statement.Command, mode);
    }

    /// <summary>
    /// Calls <paramref name="read"/> for each row. It must read the row's values before it changes anything, since it is called
    /// again if one of them needs the catalog. A failure is explained by <paramref name="table"/> if it can be.
    /// </summary>
    public async Task Query(SqlText sql, Table? table, Action<RowReader> read, Mode mode)
    {
        try
        {
            await Read(await Prepare(sql, mode), read, mode);
        }
        catch (DbException failure) when (table is not null && !Unit.IsWriting)
        {
            await Schema.Explain(this, table.WithLinks, failure, mode);
            throw;
        }
    }

    public async Task Read(Statement statement, Action<RowReader> read, Mode mode)
    {
        await Ready(statement, mode);
        using DbDataReader reader = await Provider.ExecuteReader(statement.Command, mode);
        openReaders++;
        try
        {
            var row = new RowReader(reader, Dialect, Catalog);
            if (!mode.IsAsync)
            {
                ReadAll(reader, row, read);
                return;
            }

            while (await Provider.ReadAsync(reader, mode))
            {
                await Catalog.Decode(read, row, mode);
            }
        }
        finally
        {
            openReaders--;
            await Provider.Close(reader, mode);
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
                Unit.CloseConnection();
            }
        }
    }

    // A loop outside a state machine keeps its variables in registers.
    private static void ReadAll(DbDataReader reader, RowReader row, Action<RowReader> read)
    {
        while (reader.Read())
        {
            read(row);
        }
    }

    private async Task Ready(Statement statement, Mode mode)
    {
        mode.Token.ThrowIfCancellationRequested();
        await Unit.Join(mode);
        statement.Command.Transaction = Unit.Current;
        Log?.Invoke(statement.Command.CommandText);
        if (statement.Runs++ == RunsBeforePreparing && Prepares)
        {
            await Provider.Prepare(statement.Command, mode);
        }
    }

    private void TrimStatements()
    {
        if (statements.Count >= KeptStatements && !Unit.IsWriting && openReaders == 0 && !Catalog.IsComposing)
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
