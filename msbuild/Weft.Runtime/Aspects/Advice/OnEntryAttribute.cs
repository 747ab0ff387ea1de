namespace Weft;

/// <summary>
/// Marks advice that runs before the method: in a constructor after the base constructor, and in an async method or an
/// iterator in its first step. If it throws, the aspect's other advice does not run.
/// </summary>
[AttributeUsage(AttributeTargets.Method)]
public sealed class OnEntryAttribute : Attribute;
