namespace Weft;

/// <summary>
/// Marks advice that observes an exception or a cancellation, which then travels on with its stack trace. It runs after
/// the method's own <c>finally</c> blocks.
/// </summary>
[AttributeUsage(AttributeTargets.Method)]
public sealed class OnExceptionAttribute : Attribute;
