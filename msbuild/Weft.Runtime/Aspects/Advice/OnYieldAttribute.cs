namespace Weft;

/// <summary>
/// Marks advice that runs for each item of an iterator or an async iterator, before the caller sees it.
/// </summary>
[AttributeUsage(AttributeTargets.Method)]
public sealed class OnYieldAttribute : Attribute;
