namespace Weft;

/// <summary>The call that <see cref="AroundAttribute">around advice</see> encloses, where the method returns a task.</summary>
/// <typeparam name="T">The task's result, or <see cref="NoResult"/>.</typeparam>
public interface IAsyncCall<T>
{
    /// <summary>Runs the method, with the aspects further in. Advice may do so any number of times.</summary>
    /// <returns>A task that ends as the method's does.</returns>
    Task<T> ProceedAsync();
}

/// <summary>A call that can also proceed without allocating a task.</summary>
/// <typeparam name="T">The task's result, or <see cref="NoResult"/>.</typeparam>
/// <typeparam name="TValueTask">Always <c>ValueTask&lt;T&gt;</c>, which .NET Standard 2.0 does not let this library name.</typeparam>
public interface IAsyncCall<T, TValueTask> : IAsyncCall<T>
{
    /// <summary>Runs the method, with the aspects further in. Advice may do so any number of times.</summary>
    /// <returns>A value task that ends as the method's task does. Await it once.</returns>
    TValueTask ProceedValueAsync();
}
