using System.Reflection;
using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>A field.</summary>
public sealed class FieldDef : MemberDef
{
    internal FieldDef(Subject subject)
        : base(subject)
    {
    }

    /// <summary>Visibility, and whether the field is read-only or a constant.</summary>
    public FieldAttributes Flags
    {
        get => (FieldAttributes)Subject.Get<int>(Verb.Flags);
        set => Subject.Do(Verb.SetFlags, value);
    }

    /// <summary>The field's type. Instructions go on naming the field after a change, and must fit the new type.</summary>
    public TypeRef Type
    {
        get => Subject.Get<TypeRef>(Verb.Type);
        set => Subject.Do(Verb.SetType, NotNull(value, nameof(value)));
    }

    /// <summary>Whether the source lets the value be null.</summary>
    public NullAnnotations Nullability => new(ref Subject);

    /// <summary>Whether this is a <c>const</c>, or a member of an enum.</summary>
    public bool HasConstant => Subject.Get<object?>(Verb.Constant) is not null;

    /// <summary>
    /// The value of a constant: null, a string, or a number of the field's own type. Setting it makes the field a constant.
    /// Compilers copy a constant to where it is used, so the code of this assembly keeps the old value.
    /// </summary>
    public object? Constant
    {
        get => Subject.Get<object?[]?>(Verb.Constant)?[0];
        set => Subject.Do(Verb.SetConstant, [value]);
    }

    /// <summary>Makes a constant a static field without a value.</summary>
    public void RemoveConstant() => Subject.Do(Verb.RemoveConstant);

    /// <inheritdoc cref="MemberRef.On"/>
    public MemberRef On(TypeRef type) => Subject.Ask<MemberRef>(Verb.On, NotNull(type, nameof(type)));
}
