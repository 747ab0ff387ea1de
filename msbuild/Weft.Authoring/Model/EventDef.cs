using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>An event that the assembly declares.</summary>
public sealed class EventDef : MemberDef
{
    internal EventDef(Editor editor, Handle handle)
        : base(editor, handle)
    {
    }

    /// <summary>The type of the event's handlers.</summary>
    public TypeRef Type => Get<TypeRef>("type");

    /// <summary>The <c>add</c> accessor, or null.</summary>
    public MethodDef? Adder => Get<MethodDef?>("adder");

    /// <summary>The <c>remove</c> accessor, or null.</summary>
    public MethodDef? Remover => Get<MethodDef?>("remover");
}
