namespace Weft;

/// <summary>
/// Marks advice that runs when the method has returned, its task has succeeded, or its iterator has reached the end.
/// </summary>
[AttributeUsage(AttributeTargets.Method)]
public sealed class OnSuccessAttribute : Attribute;
