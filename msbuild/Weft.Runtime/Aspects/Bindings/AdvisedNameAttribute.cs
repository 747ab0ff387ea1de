namespace Weft;

/// <summary>
/// Gives a <c>string</c> parameter of advice the plain name of the advised parameter, field, property, event or method.
/// </summary>
[AttributeUsage(AttributeTargets.Parameter)]
public sealed class AdvisedNameAttribute : Attribute;
