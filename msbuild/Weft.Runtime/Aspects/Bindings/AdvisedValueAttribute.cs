namespace Weft;

/// <summary>
/// Gives a parameter of <see cref="OnValueAttribute"/> or <see cref="OnGetAttribute"/> advice the value. With <c>ref</c>,
/// the advice can change it.
/// </summary>
[AttributeUsage(AttributeTargets.Parameter)]
public sealed class AdvisedValueAttribute : Attribute;
