using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>A property or an indexer.</summary>
public sealed class PropertyDef : MemberDef
{
    internal PropertyDef(Subject subject)
        : base(subject)
    {
    }

    /// <summary>The property's type. Setting it also sets that of the accessors and the backing field.</summary>
    public TypeRef Type
    {
        get => Subject.Get<TypeRef>(Verb.Type);
        set => Subject.Do(Verb.SetType, NotNull(value, nameof(value)));
    }

    /// <summary>The <c>get</c> accessor, or null.</summary>
    public MethodDef? Getter => Subject.Get<MethodDef?>(Verb.Getter);

    /// <summary>The <c>set</c> or <c>init</c> accessor, or null.</summary>
    public MethodDef? Setter => Subject.Get<MethodDef?>(Verb.Setter);

    /// <summary>The field that the compiler made for the value, or null.</summary>
    public FieldDef? BackingField => Subject.Get<FieldDef?>(Verb.BackingField);

    /// <summary>Whether the source lets the value be null.</summary>
    public NullAnnotations Nullability => new(ref Subject);
}
