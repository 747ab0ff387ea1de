using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>A variable of a method. In IL text it is the operand of <c>ldloc</c>, <c>ldloca</c> and <c>stloc</c>.</summary>
public sealed class Local : Element
{
    private readonly Body body;

    internal Local(Body body, int index) => (this.body, Index) = (body, index);

    /// <summary>The place among the method's <see cref="MethodDef.Locals"/>, which never changes.</summary>
    public int Index { get; }

    /// <summary>The name in the source; null for a variable of the compiler's, and without a PDB.</summary>
    public string? Name => Subject.Ask<string?>(Verb.Name);

    /// <summary>The variable's type. With another it keeps its name in the debugger; the instructions must fit that type.</summary>
    public TypeRef Type
    {
        get => Subject.Ask<TypeRef>(Verb.Type);
        set => Subject.Do(Verb.SetLocalType, NotNull(value, nameof(value)));
    }

    internal override ref Subject Subject => ref body.SubjectOf(Kind.Local, Index);
}
