namespace Weft;

/// <summary>
/// Gives a <see cref="System.Reflection.MethodBase"/> parameter of advice the advised method. This is the only binding
/// that uses reflection, once for each method.
/// </summary>
[AttributeUsage(AttributeTargets.Parameter)]
public sealed class MethodAttribute : Attribute;
