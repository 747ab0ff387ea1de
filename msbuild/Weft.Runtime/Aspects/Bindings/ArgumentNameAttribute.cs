namespace Weft;

/// <summary>
/// Gives a <c>string</c> parameter of <see cref="OnArgumentAttribute"/> advice the name of the current parameter.
/// </summary>
[AttributeUsage(AttributeTargets.Parameter)]
public sealed class ArgumentNameAttribute : Attribute;
