namespace Weft;

/// <summary>
/// Gives a parameter of advice the advised method's instance. With a default value, it also fits static methods.
/// </summary>
[AttributeUsage(AttributeTargets.Parameter)]
public sealed class ThisAttribute : Attribute;
