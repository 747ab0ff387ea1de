namespace Weft;

/// <summary>
/// Marks advice that runs before the method, and in an async method or an iterator in its first step. In a constructor it
/// runs after the base constructor, unless it needs the arguments earlier. If it throws, the aspect's other advice does
/// not run.
/// </summary>
[AttributeUsage(AttributeTargets.Method)]
public sealed class OnEntryAttribute : Attribute;
