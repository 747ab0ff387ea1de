using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>A type as a signature or an instruction names it, from this assembly or another.</summary>
public sealed class TypeRef : Element
{
    internal TypeRef(Editor editor, Handle handle)
        : base(editor, handle)
    {
    }

    /// <summary>
    /// For example <c>System.Int32</c>, <c>System.String[]</c>, <c>System.Int32&amp;</c> or, without its arguments,
    /// <c>System.Collections.Generic.List`1</c>. Type parameters are <c>!0</c> of the type and <c>!!0</c> of the method.
    /// </summary>
    public string FullName => ToString();

    /// <summary>The type's declaration if this assembly has it, else null.</summary>
    public TypeDef? Definition => Get<TypeDef?>("definition");

    /// <summary>The type arguments; none if the type is not generic.</summary>
    public IReadOnlyList<TypeRef> Arguments => List<TypeRef>("arguments");

    /// <summary>What an array holds, or a reference or a pointer points at; otherwise null.</summary>
    public TypeRef? ElementType => Get<TypeRef?>("elementType");

    /// <summary>Whether this is a struct, an enum or a number. False for a type parameter.</summary>
    public bool IsValueType => Get<bool>("isValueType");

    /// <summary>Whether this is the type of a <c>ref</c>, <c>in</c> or <c>out</c> value.</summary>
    public bool IsByRef => Get<bool>("isByRef");

    /// <summary>Whether the type is, derives from or implements another, through referenced assemblies too.</summary>
    /// <param name="fullName">For example <c>System.IDisposable</c>.</param>
    public bool Is(string fullName) => Get<bool>("is", NotNull(fullName, nameof(fullName)));
}
