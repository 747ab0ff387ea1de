using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>A variable that an enhancer added. In IL text it is the operand of <c>ldloc</c>, <c>ldloca</c> and <c>stloc</c>.</summary>
public sealed class Local : Element
{
    internal Local(Editor editor, Handle handle)
        : base(editor, handle)
    {
    }
}
