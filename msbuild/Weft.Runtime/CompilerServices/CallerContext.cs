using System.ComponentModel;

namespace Weft.CompilerServices;

/// <summary>
/// Keeps what advice does to <see cref="AsyncLocal{T}"/> values from the caller of a method that returns a task. Only code
/// that Weft generates uses this.
/// </summary>
/// <remarks>
/// A method that is not async may set such a value for its caller on purpose. A context can only be restored whole, so
/// that happens only where advice has changed it.
/// </remarks>
[EditorBrowsable(EditorBrowsableState.Never)]
public struct CallerContext
{
#if NET
    internal static bool CanRestore => true;

    private static void Install(ExecutionContext context) => ExecutionContext.Restore(context);
#else
    // .NET 5 added the method.
    private static readonly Action<ExecutionContext>? RestoreMethod = (Action<ExecutionContext>?)typeof(ExecutionContext)
        .GetMethod("Restore", [typeof(ExecutionContext)])?.CreateDelegate(typeof(Action<ExecutionContext>));

    internal static bool CanRestore => RestoreMethod is not null;

    private static void Install(ExecutionContext context) => RestoreMethod!(context);
#endif

    /// <summary>Null once there is nothing to restore.</summary>
    private ExecutionContext? caller;
    private ExecutionContext? advised;

    /// <summary>Called before any advice.</summary>
    public void Save() => caller = CanRestore ? Capture() : null;

    /// <summary>Called between the entry advice and the method's own code.</summary>
    public void EnterBody()
    {
        if (caller is not null && (advised = Capture()) == caller)
        {
            caller = null;
        }
    }

    /// <summary>Called when the method's own code has returned a task.</summary>
    public void LeaveBodyWithTask(Task? task) => LeaveBody(task is not { IsCompleted: false });

    /// <summary>Called when the method's own code has returned a value task.</summary>
    public void LeaveBody(bool isCompleted)
    {
        // The exit advice runs at once then, and can undo its own changes beside those of the method.
        if (caller is not null && isCompleted && ExecutionContext.Capture() is ExecutionContext now && now != advised)
        {
            caller = null;
        }
    }

    /// <summary>Called on every way out.</summary>
    public readonly void Restore()
    {
        if (caller is null || ExecutionContext.Capture() == caller)
        {
            return;
        }

        bool isSuppressed = ExecutionContext.IsFlowSuppressed();
        Install(caller);
        if (isSuppressed)
        {
            ExecutionContext.SuppressFlow();
        }
    }

    private static ExecutionContext? Capture() => ExecutionContext.Capture() ?? CaptureSuppressed();

    /// <summary>This can be a new object each time, so advice counts as having changed the context.</summary>
    private static ExecutionContext? CaptureSuppressed()
    {
        ExecutionContext.RestoreFlow();
        ExecutionContext? context = ExecutionContext.Capture();
        ExecutionContext.SuppressFlow();
        return context;
    }
}
