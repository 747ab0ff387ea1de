namespace Weft;

/// <summary>
/// Gives a parameter of <see cref="OnExceptionAttribute"/> advice the exception. The advice runs only for exceptions of
/// the parameter's type.
/// </summary>
[AttributeUsage(AttributeTargets.Parameter)]
public sealed class ThrownAttribute : Attribute;
