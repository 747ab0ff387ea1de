namespace Weft;

/// <summary>
/// Marks advice that runs in place of the method and decides whether and how often to call it. It takes an
/// <see cref="ICall{T}"/> or, for methods that return a task, an <see cref="IAsyncCall{T}"/>.
/// </summary>
[AttributeUsage(AttributeTargets.Method)]
public sealed class AroundAttribute : Attribute;
