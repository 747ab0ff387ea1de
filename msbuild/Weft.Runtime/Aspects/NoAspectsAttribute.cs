namespace Weft;

/// <summary>
/// Keeps the marked member or type clear of the aspects of enclosing types, base types, interfaces, the assembly and the
/// project. Aspects that are written on it or inside it still apply.
/// </summary>
[AttributeUsage(AspectAttribute.Targets, AllowMultiple = true, Inherited = false)]
public sealed class NoAspectsAttribute : Attribute
{
    /// <summary>Keeps out every aspect.</summary>
    public NoAspectsAttribute() => Aspects = [];

    /// <summary>Keeps out only some aspects, and those that derive from them.</summary>
    /// <param name="aspects">Their classes.</param>
    public NoAspectsAttribute(params Type[] aspects) => Aspects = aspects;

    /// <summary>The aspects that are kept out. None stands for all.</summary>
    public IReadOnlyList<Type> Aspects { get; }
}
