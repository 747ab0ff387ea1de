using System.ComponentModel;

namespace Weft.CompilerServices;

/// <summary>What is left to run when a method's task completes. Only code that Weft generates implements this.</summary>
/// <typeparam name="T">The task's result, or <see cref="NoResult"/>.</typeparam>
[EditorBrowsable(EditorBrowsableState.Never)]
public interface IPendingHooks<T>
{
    /// <summary>Runs the hooks.</summary>
    /// <param name="thrown">Why the task failed, or <see langword="null"/>.</param>
    /// <param name="result">The task's result, which a hook may change.</param>
    /// <returns>The exception that a hook threw, or else <paramref name="thrown"/>.</returns>
    Exception? Finish(Exception? thrown, ref T result);
}
