using System.Data.Common;
using System.Transactions;
using Weft.Persistence.Sql;

namespace Weft.Persistence.Transactions;

/// <summary>
/// A connection's part in an ambient transaction. Microsoft.Data.Sqlite and ODBC cannot take part in one, so for them a
/// transaction of the connection's own ends as the ambient one does.
/// </summary>
internal sealed class Enlistment : IPromotableSinglePhaseNotification
{
    public const string EndedEarly =
        "The connection was closed, or its transaction was ended, before the end of its TransactionScope, which this provider cannot " +
        "join itself. Declare the connection before the scope, so that it is disposed after it, and leave its transaction to the scope.";

    private const string OneConnection =
        "This provider has no distributed transactions, so a TransactionScope can hold only one of its connections. " +
        "Give all managers in the scope the same connection, and keep it open until the scope ends.";

    private readonly object gate = new();
    private volatile bool hasEnded;
    private bool isWriting;

    private Enlistment(Transaction scope) => Scope = scope;

    public Transaction Scope { get; }

    /// <summary>Null if the provider has enlisted the connection itself.</summary>
    public DbTransaction? Local { get; private set; }

    public bool HasEnded => hasEnded;

    public bool IsCommitted { get; private set; }

    /// <summary>A scope that times out ends on another thread, which must leave the connection alone during a save.</summary>
    public bool IsWriting
    {
        set
        {
            lock (gate)
            {
                isWriting = value;
                ReleaseIfEnded();
            }
        }
    }

    /// <summary>Null if the scope has another connection, and this one is only to read.</summary>
    public static async Task<Enlistment?> Start(Database database, DbConnection connection, Transaction scope, bool isForWriting, Mode mode)
    {
        var enlistment = new Enlistment(scope);
        if (!TryProvider(connection, scope))
        {
            if (!scope.EnlistPromotableSinglePhase(enlistment))
            {
                return isForWriting ? throw new PersistenceException(OneConnection) : null;
            }

            enlistment.Local = await database.Provider.Begin(connection, database.Dialect.LevelFor(scope.IsolationLevel), mode.Uncancelled);
        }

        scope.TransactionCompleted += (_, outcome) =>
        {
            enlistment.IsCommitted = outcome.Transaction.TransactionInformation.Status == TransactionStatus.Committed;
            enlistment.hasEnded = true;
        };
        return enlistment;
    }

    void IPromotableSinglePhaseNotification.Initialize()
    {
    }

    byte[] ITransactionPromoter.Promote() => throw new TransactionPromotionException(OneConnection);

    void IPromotableSinglePhaseNotification.SinglePhaseCommit(SinglePhaseEnlistment outcome)
    {
        try
        {
            Local?.Commit();
        }
        catch (Exception failure) when (UnitOfWork.IsOfProvider(failure))
        {
            End();
            outcome.Aborted(failure is DbException ? failure : new PersistenceException(EndedEarly, failure));
            return;
        }

        End();
        outcome.Committed();
    }

    void IPromotableSinglePhaseNotification.Rollback(SinglePhaseEnlistment outcome)
    {
        End();
        outcome.Aborted();
    }

    private static bool TryProvider(DbConnection connection, Transaction scope)
    {
        try
        {
            connection.EnlistTransaction(scope);
        }
        catch (ArgumentException)
        {
            // The older providers of SQLite say this if opening the connection has enlisted it. Others say nothing.
        }
        catch (Exception refusal) when (refusal is NotSupportedException or NotImplementedException)
        {
            return false;
        }

        return true;
    }

    private void End()
    {
        lock (gate)
        {
            hasEnded = true;
            ReleaseIfEnded();
        }
    }

    private void ReleaseIfEnded()
    {
        try
        {
            if (hasEnded && !isWriting)
            {
                // This rolls back, unless the commit has succeeded.
                Local?.Dispose();
            }
        }
        catch (Exception failure) when (UnitOfWork.IsOfProvider(failure))
        {
            // The connection is gone, and the transaction with it.
        }
    }
}
