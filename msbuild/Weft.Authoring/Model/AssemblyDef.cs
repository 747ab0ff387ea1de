using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>The assembly that is being enhanced.</summary>
public sealed class AssemblyDef : Definition
{
    internal AssemblyDef(Editor editor, Handle handle)
        : base(editor, handle)
    {
    }

    /// <summary>Every type, nested and generated ones too. Like all lists here, it is a copy: edit as you walk it.</summary>
    public IReadOnlyList<TypeDef> Types => List<TypeDef>("types");

    /// <summary>A type of this assembly, or null.</summary>
    /// <param name="fullName">For example <c>Shop.Cart`1+Line</c>.</param>
    public TypeDef? FindType(string fullName) => Get<TypeDef?>("findType", NotNull(fullName, nameof(fullName)));
}
