using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>A property or an indexer that the assembly declares.</summary>
public sealed class PropertyDef : MemberDef
{
    internal PropertyDef(Editor editor, Handle handle)
        : base(editor, handle)
    {
    }

    /// <summary>The property's type.</summary>
    public TypeRef Type => Get<TypeRef>("type");

    /// <summary>The <c>get</c> accessor, or null.</summary>
    public MethodDef? Getter => Get<MethodDef?>("getter");

    /// <summary>The <c>set</c> or <c>init</c> accessor, or null.</summary>
    public MethodDef? Setter => Get<MethodDef?>("setter");
}
