namespace Weft;

/// <summary>
/// Gives a parameter of advice the service of its type from <see cref="AspectServices"/>. A missing service is an
/// <see cref="InvalidOperationException"/>, unless the parameter is nullable or optional.
/// </summary>
[AttributeUsage(AttributeTargets.Parameter)]
public sealed class AspectServiceAttribute : Attribute;
