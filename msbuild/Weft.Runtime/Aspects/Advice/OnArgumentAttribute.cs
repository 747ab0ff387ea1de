namespace Weft;

/// <summary>
/// Marks advice that runs after entry, once for each incoming argument that fits its <see cref="ArgumentAttribute"/>
/// parameter.
/// </summary>
[AttributeUsage(AttributeTargets.Method)]
public sealed class OnArgumentAttribute : Attribute;
