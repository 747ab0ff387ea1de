using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>A variable of a method. In IL text it is the operand of <c>ldloc</c>, <c>ldloca</c> and <c>stloc</c>.</summary>
public sealed class Local : Element
{
    internal Local(Editor editor, Handle handle)
        : base(editor, handle)
    {
    }
}
