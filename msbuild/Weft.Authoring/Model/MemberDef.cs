using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>A field, method, property or event that the assembly declares.</summary>
public abstract class MemberDef : Definition
{
    private protected MemberDef(Editor editor, Handle handle)
        : base(editor, handle)
    {
    }

    /// <summary>The type that declares the member.</summary>
    public TypeDef DeclaringType => Get<TypeDef>("declaringType");

    /// <summary>Whether the member is static.</summary>
    public bool IsStatic => Get<bool>("isStatic");

    /// <summary>Whether the member, or one of its accessors, is declared public.</summary>
    public bool IsPublic => Get<bool>("isPublic");

    /// <summary>
    /// Whether the source has no member by this name: true for backing fields, lambdas, local functions and the members
    /// of generated types; false for accessors and default constructors.
    /// </summary>
    public bool IsGenerated => Get<bool>("isGenerated");
}
