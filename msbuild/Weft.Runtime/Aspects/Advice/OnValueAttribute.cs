namespace Weft;

/// <summary>
/// Marks advice that runs whenever a value goes into a parameter, a property or a field, and when a result or an
/// <c>out</c> argument comes out.
/// </summary>
[AttributeUsage(AttributeTargets.Method)]
public sealed class OnValueAttribute : Attribute;
