using System.Reflection;
using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>A parameter of a method. In IL text it is the operand of <c>ldarg</c>, <c>ldarga</c> and <c>starg</c>.</summary>
public sealed class ParameterDef : Definition
{
    internal ParameterDef(Editor editor, Handle handle)
        : base(editor, handle)
    {
    }

    /// <summary>Whether the parameter is <c>in</c>, <c>out</c> or optional.</summary>
    public ParameterAttributes Flags => (ParameterAttributes)Get<int>("flags");

    /// <summary>The parameter's type.</summary>
    public TypeRef Type => Get<TypeRef>("type");
}
