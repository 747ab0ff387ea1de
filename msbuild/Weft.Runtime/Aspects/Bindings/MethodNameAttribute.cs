namespace Weft;

/// <summary>
/// Gives a <c>string</c> parameter of advice the advised method's name, such as <c>Shop.Cart.Add</c>.
/// </summary>
[AttributeUsage(AttributeTargets.Parameter)]
public sealed class MethodNameAttribute : Attribute;
