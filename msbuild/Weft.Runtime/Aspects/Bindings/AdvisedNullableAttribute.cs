namespace Weft;

/// <summary>
/// Tells a <c>bool</c> parameter of advice whether the declaration of the current argument or value allows null. Code
/// without nullable annotations does.
/// </summary>
[AttributeUsage(AttributeTargets.Parameter)]
public sealed class AdvisedNullableAttribute : Attribute;
