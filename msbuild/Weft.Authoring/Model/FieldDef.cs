using System.Reflection;
using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>A field that the assembly declares.</summary>
public sealed class FieldDef : MemberDef
{
    internal FieldDef(Editor editor, Handle handle)
        : base(editor, handle)
    {
    }

    /// <summary>Visibility, and whether the field is read-only or a constant.</summary>
    public FieldAttributes Flags => (FieldAttributes)Get<int>("flags");

    /// <summary>The field's type.</summary>
    public TypeRef Type => Get<TypeRef>("type");
}
