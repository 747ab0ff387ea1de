namespace Weft.Persistence.Sql;

/// <summary>
/// Whether work blocks or awaits. All code that reaches the database is written once, as async methods that take a mode.
/// With <see cref="Sync"/> they never wait, so their tasks are complete. They keep the caller's context, since they run
/// constructors and raise lists' events.
/// </summary>
internal readonly struct Mode
{
    private Mode(CancellationToken token) => (IsAsync, Token) = (true, token);

    public static Mode Sync => default;

    public bool IsAsync { get; }

    public CancellationToken Token { get; }

    /// <summary>For work that must be finished once it has begun.</summary>
    public Mode Uncancelled => IsAsync ? Async(CancellationToken.None) : Sync;

    public static Mode Async(CancellationToken token) => new(token);
}

/// <summary>The outcomes of work that ran with <see cref="Mode.Sync"/>.</summary>
internal static class Finished
{
    public static void Now(this Task task) => task.GetAwaiter().GetResult();

    public static T Now<T>(this Task<T> task) => task.GetAwaiter().GetResult();
}
