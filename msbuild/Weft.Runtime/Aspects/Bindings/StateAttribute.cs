namespace Weft;

/// <summary>
/// Gives a parameter of advice the one variable that the aspect's advice shares during a call. Write it through
/// <c>out</c> or <c>ref</c>.
/// </summary>
[AttributeUsage(AttributeTargets.Parameter)]
public sealed class StateAttribute : Attribute;
