using System.ComponentModel;
using System.Runtime.CompilerServices;

namespace Weft.CompilerServices;

/// <summary>Support for advice on methods that return a task. Only code that Weft generates calls this.</summary>
[EditorBrowsable(EditorBrowsableState.Never)]
public static class AdvisedTasks
{
    private const TaskContinuationOptions Inline =
        TaskContinuationOptions.ExecuteSynchronously | TaskContinuationOptions.DenyChildAttach;

    // Stack traces leave out such methods, and .NET Standard has no StackTraceHiddenAttribute.
    private const MethodImplOptions Hidden = MethodImplOptions.AggressiveInlining;

    private static readonly Task<NoResult> Done = Task.FromResult(default(NoResult));

    /// <summary>Runs hooks when a task completes.</summary>
    /// <returns>A task that then ends in the same way, with all exceptions and the cancellation token.</returns>
    public static Task? Observe<THooks>(Task? task, THooks hooks)
        where THooks : struct, IPendingHooks<NoResult>
    {
        if (task is null || task.IsCompleted)
        {
            return Complete(task, hooks);
        }

        return task
            .ContinueWith(
                static (ended, state) => Complete(ended, (THooks)state!)!,
                hooks, CancellationToken.None, Inline, TaskScheduler.Default)
            .Unwrap();
    }

    /// <summary>Runs hooks when a task with a result completes.</summary>
    /// <returns>A task that then ends in the same way, with all exceptions and the cancellation token.</returns>
    public static Task<T>? ObserveResult<T, THooks>(Task<T>? task, THooks hooks, bool changesResult)
        where THooks : struct, IPendingHooks<T>
    {
        if (task is null || task.IsCompleted)
        {
            return Complete(task, hooks, changesResult);
        }

        return task
            .ContinueWith(
                static (ended, state) => Complete(ended, (THooks)state!, changesResult: true)!,
                hooks, CancellationToken.None, Inline, TaskScheduler.Default)
            .Unwrap();
    }

    /// <summary>Gives a task without a result the one that <see cref="IAsyncCall{T}"/> needs.</summary>
    public static Task<NoResult> WithNoResult(Task task) =>
        task is { Status: TaskStatus.RanToCompletion }
            ? Done
            : new Awaiting<NoResult, IAsyncCall<NoResult>> { Pending = task }.Start();

    /// <summary>Makes a call as an async method would: exceptions fault the task, and the caller's context is kept.</summary>
    public static Task<T> Isolate<T, TCall>(TCall call)
        where TCall : IAsyncCall<T> => new Awaiting<T, TCall> { Call = call }.Start();

    /// <summary>Makes a call, and keeps the caller's context where <see cref="CallerContext"/> cannot restore it.</summary>
    [MethodImpl(Hidden)]
    public static T Contain<T, TCall>(TCall call)
        where TCall : ICall<T>
    {
        if (CallerContext.CanRestore)
        {
            return call.Proceed();
        }

        var contained = new Contained<T, TCall> { Call = call };
        AsyncTaskMethodBuilder.Create().Start(ref contained);
        return contained.Result;
    }

    /// <summary>The task of an async method that threw this exception.</summary>
    public static Task<T> Failed<T>(Exception exception)
    {
        var builder = AsyncTaskMethodBuilder<T>.Create();
        builder.SetException(exception);
        return builder.Task;
    }

    private static Task? Complete<THooks>(Task? task, THooks hooks)
        where THooks : struct, IPendingHooks<NoResult>
    {
        NoResult result = default;
        Exception? thrown = Thrown(task);
        return hooks.Finish(thrown, ref result) is Exception other && other != thrown ? Failed<NoResult>(other) : task;
    }

    private static Task<T>? Complete<T, THooks>(Task<T>? task, THooks hooks, bool changesResult)
        where THooks : struct, IPendingHooks<T>
    {
        Exception? thrown = Thrown(task);
        bool hasResult = task is not null && thrown is null;
        T result = hasResult ? task!.Result : default!;
        if (hooks.Finish(thrown, ref result) is Exception other && other != thrown)
        {
            return Failed<T>(other);
        }

        return hasResult && changesResult ? Task.FromResult(result) : task;
    }

    /// <summary>The exception that awaiting the completed task would throw.</summary>
    [MethodImpl(Hidden)]
    private static Exception? Thrown(Task? task)
    {
        if (task is not { IsCanceled: true })
        {
            return task?.Exception?.InnerException;
        }

        try
        {
            // Nothing else yields the exception that cancelled a task.
            task.GetAwaiter().GetResult();
            return null;
        }
        catch (OperationCanceledException exception)
        {
            return exception;
        }
    }

    /// <summary>An async method that awaits one task. A compiler's state machine would show in stack traces.</summary>
    private struct Awaiting<T, TCall> : IAsyncStateMachine
        where TCall : IAsyncCall<T>
    {
        public TCall Call;
        public Task? Pending;
        private AsyncTaskMethodBuilder<T> builder;

        public Task<T> Start()
        {
            builder = AsyncTaskMethodBuilder<T>.Create();
            builder.Start(ref this);
            return builder.Task;
        }

        [MethodImpl(Hidden)]
        public void MoveNext()
        {
            try
            {
                Pending ??= Call.ProceedAsync();
                ConfiguredTaskAwaitable.ConfiguredTaskAwaiter awaiter = Pending.ConfigureAwait(false).GetAwaiter();
                if (!awaiter.IsCompleted)
                {
                    builder.AwaitUnsafeOnCompleted(ref awaiter, ref this);
                    return;
                }

                awaiter.GetResult();
            }
            catch (Exception exception)
            {
                builder.SetException(exception);
                return;
            }

            builder.SetResult(Pending is Task<T> withResult ? withResult.Result : default!);
        }

        public void SetStateMachine(IAsyncStateMachine stateMachine) => builder.SetStateMachine(stateMachine);
    }

    /// <summary>A builder undoes what the first step does to the context, and allocates nothing for that.</summary>
    private struct Contained<T, TCall> : IAsyncStateMachine
        where TCall : ICall<T>
    {
        public TCall Call;
        public T Result;

        [MethodImpl(Hidden)]
        public void MoveNext() => Result = Call.Proceed();

        public readonly void SetStateMachine(IAsyncStateMachine stateMachine)
        {
        }
    }
}
