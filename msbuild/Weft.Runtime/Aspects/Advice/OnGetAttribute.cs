namespace Weft;

/// <summary>
/// Marks advice that runs when a property or a field is read. It can change what the reader gets, but not what is stored.
/// </summary>
[AttributeUsage(AttributeTargets.Method)]
public sealed class OnGetAttribute : Attribute;
