using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>A field, method, property or event.</summary>
public abstract class MemberDef : Definition
{
    private protected MemberDef(Subject subject)
        : base(subject)
    {
    }

    /// <summary>The type that declares the member.</summary>
    public TypeDef DeclaringType => Subject.Get<TypeDef>(Verb.DeclaringType);

    /// <summary>Whether the member is static.</summary>
    public bool IsStatic => Subject.Get<bool>(Verb.IsStatic);

    /// <summary>Whether the member, or one of its accessors, is declared public.</summary>
    public bool IsPublic => Subject.Get<bool>(Verb.IsPublic);

    /// <summary>
    /// Whether the source has no member by this name: true for backing fields, lambdas, local functions and the members
    /// of generated types; false for accessors and default constructors.
    /// </summary>
    public bool IsGenerated => Subject.Get<bool>(Verb.IsGenerated);
}
