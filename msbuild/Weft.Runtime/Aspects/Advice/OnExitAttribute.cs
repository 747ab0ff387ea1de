namespace Weft;

/// <summary>
/// Marks advice that runs last, however the method, its task or its enumeration ends.
/// </summary>
[AttributeUsage(AttributeTargets.Method)]
public sealed class OnExitAttribute : Attribute;
