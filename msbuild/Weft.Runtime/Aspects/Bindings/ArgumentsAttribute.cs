namespace Weft;

/// <summary>
/// Gives a parameter of advice all arguments. A type parameter takes the incoming ones but cancellation tokens as a value
/// tuple, which makes a cache key. <c>object?[]</c> takes every argument, boxed.
/// </summary>
[AttributeUsage(AttributeTargets.Parameter)]
public sealed class ArgumentsAttribute : Attribute;
