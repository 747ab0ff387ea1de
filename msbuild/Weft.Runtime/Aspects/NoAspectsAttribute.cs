namespace Weft;

/// <summary>
/// Keeps the marked member or type clear of the aspects of enclosing types, base types, interfaces, the assembly and the
/// project. Aspects that are written on it or inside it still apply.
/// </summary>
[AttributeUsage(TraceAttribute.Targets, Inherited = false)]
public sealed class NoAspectsAttribute : Attribute;
