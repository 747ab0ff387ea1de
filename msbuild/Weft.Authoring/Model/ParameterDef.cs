using System.Reflection;
using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>A parameter of a method. In IL text it is the operand of <c>ldarg</c>, <c>ldarga</c> and <c>starg</c>.</summary>
public sealed class ParameterDef : Definition
{
    internal ParameterDef(Subject subject)
        : base(subject)
    {
    }

    /// <summary>Whether the parameter is <c>in</c>, <c>out</c> or optional.</summary>
    public ParameterAttributes Flags
    {
        get => (ParameterAttributes)Subject.Get<int>(Verb.Flags);
        set => Subject.Do(Verb.SetFlags, value);
    }

    /// <summary>The parameter's type. After a change, the code, its callers and its overrides must fit the new type.</summary>
    public TypeRef Type
    {
        get => Subject.Get<TypeRef>(Verb.Type);
        set => Subject.Do(Verb.SetType, NotNull(value, nameof(value)));
    }

    /// <summary>The method that has the parameter.</summary>
    public MethodDef Method => (MethodDef)Subject.Editor.ElementOf(Subject.Handle.Part(Kind.Method, 0));

    /// <summary>The place among the method's <see cref="MethodDef.Parameters"/>; -1 for its result.</summary>
    public int Index => unchecked((int)Subject.Handle.Index) - 1;

    /// <summary>Whether the source lets the value be null.</summary>
    public NullAnnotations Nullability => new(ref Subject);

    /// <summary>Whether the parameter has a default value.</summary>
    public bool HasConstant => Subject.Get<object?>(Verb.Constant) is not null;

    /// <summary>
    /// The default value: null, a string, or a number of the parameter's own type. Setting it makes the parameter optional.
    /// Compilers copy it to each call, so the calls in this assembly keep the old value.
    /// </summary>
    public object? Constant
    {
        get => Subject.Get<object?[]?>(Verb.Constant)?[0];
        set => Subject.Do(Verb.SetConstant, [value]);
    }

    /// <summary>Takes the default value away, and so makes the parameter required.</summary>
    public void RemoveConstant() => Subject.Do(Verb.RemoveConstant);

    private protected override void RemoveCore()
    {
        ParameterDef[] later = [.. Method.Parameters.Skip(Index + 1)];
        base.RemoveCore();
        Method.ExpireBody();
        Subject.Editor.Move(this, Subject.Handle.Part(Kind.Parameter, int.MaxValue));
        foreach (ParameterDef parameter in later)
        {
            Subject.Editor.Move(parameter, Subject.Handle.Part(Kind.Parameter, parameter.Index));
        }
    }
}
