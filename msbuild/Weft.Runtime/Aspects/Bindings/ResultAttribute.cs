namespace Weft;

/// <summary>
/// Gives a parameter of <see cref="OnSuccessAttribute"/> advice the result or the awaited result, and one of
/// <see cref="OnYieldAttribute"/> advice the item. With <c>ref</c>, the advice can change it.
/// </summary>
[AttributeUsage(AttributeTargets.Parameter)]
public sealed class ResultAttribute : Attribute;
