using System.Data;
using System.Data.Common;
using System.Diagnostics.CodeAnalysis;
using System.Reflection;

namespace Weft.Persistence.Sql;

/// <summary>
/// The calls of ADO.NET that may wait for the database, each in either mode. .NET Standard 2.0 lacks some asynchronous
/// ones, so they are looked up. On .NET Framework those calls block.
/// </summary>
internal sealed class Provider
{
    /// <summary>Whether the caller of an asynchronous method has it to await.</summary>
    public bool IsWaiting { get; private set; }

    public Task<DbDataReader> ExecuteReader(DbCommand command, Mode mode) =>
        mode.IsAsync ? Wait(command.ExecuteReaderAsync(mode.Token), mode) : Task.FromResult(command.ExecuteReader());

    public Task<int> ExecuteNonQuery(DbCommand command, Mode mode) =>
        mode.IsAsync ? Wait(command.ExecuteNonQueryAsync(mode.Token), mode) : Task.FromResult(command.ExecuteNonQuery());

    public Task<object?> ExecuteScalar(DbCommand command, Mode mode) =>
        mode.IsAsync ? Wait<object?>(command.ExecuteScalarAsync(mode.Token), mode) : Task.FromResult<object?>(command.ExecuteScalar());

    public Task<bool> ReadAsync(DbDataReader reader, Mode mode) => Wait(reader.ReadAsync(mode.Token), mode);

    public Task Prepare(DbCommand command, Mode mode) =>
        mode.IsAsync && Newer.Prepare is { } prepare ? Wait(prepare(command, mode.Token), mode) : Done(command.Prepare);

    /// <summary>Comes before disposing, which would block while the rest of the answer arrives.</summary>
    public Task Close(DbDataReader reader, Mode mode) =>
        mode.IsAsync && Newer.Close is { } close ? Wait(close(reader), mode) : Task.CompletedTask;

    public Task<DbTransaction> Begin(DbConnection connection, IsolationLevel level, Mode mode)
    {
        if (!mode.IsAsync || Newer.Begin is null || Newer.AsTask is null)
        {
            return Task.FromResult(connection.BeginTransaction(level));
        }

        object begun = Newer.Begin.Invoke(connection, Newer.DoNotWrapExceptions, null, [level, mode.Token], null);
        return Wait((Task<DbTransaction>)Newer.AsTask.Invoke(begun, null), mode);
    }

    /// <summary>It cannot be cancelled, since nobody would know the outcome.</summary>
    public Task Commit(DbTransaction transaction, Mode mode) =>
        mode.IsAsync && Newer.Commit is { } commit ? Wait(commit(transaction, default), mode.Uncancelled) : Done(transaction.Commit);

    public Task Rollback(DbTransaction transaction, Mode mode) =>
        mode.IsAsync && Newer.Rollback is { } rollback ? Wait(rollback(transaction, default), mode.Uncancelled) : Done(transaction.Rollback);

    private static Task Done(Action call)
    {
        call();
        return Task.CompletedTask;
    }

    private async Task<T> Wait<T>(Task<T> call, Mode mode)
    {
        await Wait((Task)call, mode);
        return call.Result;
    }

    private async Task Wait(Task call, Mode mode)
    {
        IsWaiting = true;
        try
        {
            await call;
        }
        catch (DbException failure) when (mode.Token.IsCancellationRequested)
        {
            throw new OperationCanceledException("The command was cancelled.", failure, mode.Token);
        }
        finally
        {
            IsWaiting = false;
        }
    }

    private static class Newer
    {
        public const BindingFlags DoNotWrapExceptions = (BindingFlags)0x0200_0000;

        public static readonly MethodInfo? Begin =
            typeof(DbConnection).GetMethod("BeginTransactionAsync", [typeof(IsolationLevel), typeof(CancellationToken)]);

        public static readonly MethodInfo? AsTask = FindAsTask();

        public static readonly Func<DbTransaction, CancellationToken, Task>? Commit =
            Bound<Func<DbTransaction, CancellationToken, Task>>(typeof(DbTransaction).GetMethod("CommitAsync", [typeof(CancellationToken)]));

        public static readonly Func<DbTransaction, CancellationToken, Task>? Rollback =
            Bound<Func<DbTransaction, CancellationToken, Task>>(typeof(DbTransaction).GetMethod("RollbackAsync", [typeof(CancellationToken)]));

        public static readonly Func<DbCommand, CancellationToken, Task>? Prepare =
            Bound<Func<DbCommand, CancellationToken, Task>>(typeof(DbCommand).GetMethod("PrepareAsync", [typeof(CancellationToken)]));

        public static readonly Func<DbDataReader, Task>? Close =
            Bound<Func<DbDataReader, Task>>(typeof(DbDataReader).GetMethod("CloseAsync", Type.EmptyTypes));

        [DynamicDependency("AsTask", "System.Threading.Tasks.ValueTask`1", "System.Private.CoreLib")]
        [UnconditionalSuppressMessage("Trimming", "IL2075", Justification = "The dependency keeps it.")]
        private static MethodInfo? FindAsTask() => Begin?.ReturnType.GetMethod("AsTask");

        private static T? Bound<T>(MethodInfo? method)
            where T : Delegate => (T?)method?.CreateDelegate(typeof(T));
    }
}
