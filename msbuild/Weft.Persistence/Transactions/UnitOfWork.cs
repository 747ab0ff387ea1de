using System.Data.Common;
using System.Runtime.CompilerServices;
using System.Transactions;
using Weft.Persistence.Sql;

namespace Weft.Persistence.Transactions;

/// <summary>Which transaction a manager's commands are in: the caller's, an ambient one, or one of its own for each save.</summary>
internal sealed class UnitOfWork(Database database, DbConnection connection)
{
    private const string Savepoint = "SAVEPOINT weft_save";

    private static readonly ConditionalWeakTable<DbConnection, Session> Sessions = new();

    private readonly Session session = Sessions.GetValue(connection, _ => new Session());
    private DbTransaction? given;
    private DbTransaction? own;

    /// <summary>Set if the database has ended the caller's transaction. Until the caller has too, each write would commit.</summary>
    private Func<bool>? hasLostOneEnded;

    /// <summary>The caller's transaction, until it ends.</summary>
    public DbTransaction? Given
    {
        get => given is not null && !IsWriting && HasEnded(given) ? Given = null : given;
        set
        {
            if (value is not null && HasEnded(value))
            {
                throw new ArgumentException("The transaction has ended, or is not of the manager's connection.", nameof(value));
            }

            hasLostOneEnded = value == given ? hasLostOneEnded : null;
            Turn += value is null ? 0 : 1;
            given = value;
        }
    }

    /// <summary>Counts the transactions that the caller has given. Npgsql uses one object for all of a connection's.</summary>
    public int Turn { get; private set; }

    /// <summary>The transaction that a command must name.</summary>
    public DbTransaction? Current => own ?? Given ?? Enlisted?.Local;

    /// <summary>Whether someone else will commit or roll back what is written now.</summary>
    public bool IsCallers => Given is not null || Enlisted is not null;

    /// <summary>As <see cref="IsCallers"/>, before the connection has joined an ambient transaction.</summary>
    public bool MayBeCallers => IsCallers || AmbientUnlessComplete() is not null;

    public bool IsWriting { get; private set; }

    /// <summary>Whether a write that has failed left the connection and the caller's transaction as they were.</summary>
    public bool CanTryAgain => hasLostOneEnded is null && connection.State == System.Data.ConnectionState.Open;

    public SaveMarks Marks => session.Marks;

    private Enlistment? Enlisted => session.Enlistment is { } it && (IsWriting || !it.HasEnded) ? it : session.Enlistment = null;

    public static bool IsOfProvider(Exception failure) => failure is DbException or InvalidOperationException;

    /// <summary>Comes before each command. Whatever has become of an ambient transaction, reading goes on.</summary>
    public Task Join(Mode mode)
    {
        if (IsWriting)
        {
            return Enlisted is { HasEnded: true } ? throw new TransactionAbortedException() : Task.CompletedTask;
        }

        return !IsCallers && AmbientUnlessComplete() is { TransactionInformation.Status: TransactionStatus.Active } scope
            ? Enlist(scope, isForWriting: false, mode)
            : Task.CompletedTask;
    }

    /// <summary>Comes before <see cref="Write"/>, and makes <see cref="IsCallers"/> true of it.</summary>
    public async Task JoinForWriting(Mode mode)
    {
        if (Given is null && Transaction.Current is var scope && scope != Enlisted?.Scope)
        {
            if (Enlisted is not null)
            {
                throw new PersistenceException(
                    "The connection is in a TransactionScope that is not the current one, so nothing was saved. Give an inner " +
                    "scope a connection of its own. Around an await, create the scope with TransactionScopeAsyncFlowOption.Enabled.");
            }

            await (scope!.TransactionInformation.Status == TransactionStatus.Active
                ? Enlist(scope, isForWriting: true, mode)
                : throw new TransactionAbortedException());
        }

        if (Given is null && Enlisted?.Local is DbTransaction local && HasEnded(local))
        {
            throw new PersistenceException(Enlistment.EndedEarly);
        }

        if (hasLostOneEnded?.Invoke() == false)
        {
            throw new PersistenceException(
                "The database has ended the transaction after an earlier failure, so nothing was saved. Roll it back, and begin another.");
        }

        hasLostOneEnded = null;
    }

    /// <summary>Does all of the work or none of it. Returns its mark if it may yet be rolled back.</summary>
    public async Task<SaveMark?> Write(Func<Task> work, Mode mode)
    {
        database.CheckOpen();
        (DbTransaction? callers, Enlistment? enlisted) = (Given, Enlisted);
        if (callers is null && enlisted is null && Transaction.Current is not null)
        {
            // It has timed out since it was joined.
            throw new TransactionAbortedException();
        }

        IsWriting = true;
        enlisted?.IsWriting = true;
        try
        {
            if (callers is not null || enlisted is not null)
            {
                return await AfterSavepoint(work, () => callers is null ? enlisted!.HasEnded : HasEnded(callers), mode);
            }

            await InOwnTransaction(work, mode);
            return null;
        }
        finally
        {
            (IsWriting, own) = (false, null);
            enlisted?.IsWriting = false;
        }
    }

    /// <summary>Closing would roll back a transaction that the provider does not know to be ambient.</summary>
    public void CloseConnection()
    {
        if (Enlisted is { Local: not null } enlisted)
        {
            enlisted.Scope.TransactionCompleted += (_, _) => connection.Close();
        }
        else
        {
            connection.Close();
        }
    }

    private static Transaction? AmbientUnlessComplete()
    {
        try
        {
            return Transaction.Current;
        }
        catch (InvalidOperationException)
        {
            return null;
        }
    }

    private bool HasEnded(DbTransaction transaction)
    {
        try
        {
            // Npgsql keeps the connection of a transaction that has ended, but refuses to tell its level. Its pool may have
            // given the object to another connection since.
            _ = transaction.IsolationLevel;
            return transaction.Connection != connection;
        }
        catch (InvalidOperationException)
        {
            return true;
        }
    }

    private async Task Enlist(Transaction scope, bool isForWriting, Mode mode) =>
        session.Enlistment = await Enlistment.Start(database, connection, scope, isForWriting, mode);

    private async Task InOwnTransaction(Func<Task> work, Mode mode)
    {
        // A begin that is cancelled may have reached the server all the same.
        mode.Token.ThrowIfCancellationRequested();
        using DbTransaction started = own = await database.Provider.Begin(connection, System.Data.IsolationLevel.Unspecified, mode.Uncancelled);
        try
        {
            await work();
            mode.Token.ThrowIfCancellationRequested();
            await database.Provider.Commit(started, mode);
        }
        catch
        {
            await TryToUndo(() => database.Provider.Rollback(started, mode));
            throw;
        }
    }

    private async Task<SaveMark> AfterSavepoint(Func<Task> work, Func<bool> hasEnded, Mode mode)
    {
        mode.Token.ThrowIfCancellationRequested();
        await database.ExecuteOnce(Savepoint, mode.Uncancelled);
        try
        {
            await work();
            SaveMark mark = given is null && Enlisted is { Local: null } distributed && database.Dialect is MariaDbDialect
                ? Marks.AddUnwritten(distributed)
                : await Marks.Add(database, hasEnded, mode);
            await database.ExecuteOnce("RELEASE " + Savepoint, mode.Uncancelled);
            return mark;
        }
        catch
        {
            hasLostOneEnded = hasEnded;
            bool isUndone = Enlisted is not { HasEnded: true } && await TryToUndo(async () =>
            {
                await database.ExecuteOnce("ROLLBACK TO " + Savepoint, mode.Uncancelled);
                await database.ExecuteOnce("RELEASE " + Savepoint, mode.Uncancelled);
            });
            hasLostOneEnded = isUndone ? null : hasEnded;
            throw;
        }
    }

    private static async Task<bool> TryToUndo(Func<Task> undo)
    {
        try
        {
            await undo();
            return true;
        }
        catch (Exception second) when (IsOfProvider(second))
        {
            // The database has given up the whole transaction, and the first failure says why.
            return false;
        }
    }

    /// <summary>What all managers of one connection must agree on.</summary>
    private sealed class Session
    {
        public SaveMarks Marks { get; } = new();

        public Enlistment? Enlistment { get; set; }
    }
}
