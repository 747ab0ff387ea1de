using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>A field or a method as an instruction names it, from this assembly or another.</summary>
public sealed class MemberRef : Element
{
    internal MemberRef(Editor editor, Handle handle)
        : base(editor, handle)
    {
    }

    /// <summary>The name in the metadata.</summary>
    public string Name => Get<string>("name");

    /// <summary>The type on which the instruction names the member.</summary>
    public TypeRef DeclaringType => Get<TypeRef>("declaringType");

    /// <summary>The field's type or the method's result, with type arguments put in.</summary>
    public TypeRef Type => Get<TypeRef>("type");

    /// <summary>The types of the method's parameters, with type arguments put in; none for a field.</summary>
    public IReadOnlyList<TypeRef> ParameterTypes => List<TypeRef>("parameterTypes");

    /// <summary>The member's declaration if this assembly has it, else null.</summary>
    public MemberDef? Definition => Get<MemberDef?>("definition");
}
