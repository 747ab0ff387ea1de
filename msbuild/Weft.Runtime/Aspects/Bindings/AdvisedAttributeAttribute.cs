namespace Weft;

/// <summary>
/// Gives a parameter of advice the attribute of its type that stands on the advised parameter or member. It is built
/// once, without reflection. Where there is none, a nullable or optional parameter gets null.
/// </summary>
[AttributeUsage(AttributeTargets.Parameter)]
public sealed class AdvisedAttributeAttribute : Attribute;
