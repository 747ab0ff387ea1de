namespace Weft;

/// <summary>
/// Marks advice that runs when an event is raised, before its handlers. Its arguments are those of the handlers.
/// </summary>
[AttributeUsage(AttributeTargets.Method)]
public sealed class OnRaiseAttribute : Attribute;
