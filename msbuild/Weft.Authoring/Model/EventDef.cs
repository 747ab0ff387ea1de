using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>An event.</summary>
public sealed class EventDef : MemberDef
{
    internal EventDef(Subject subject)
        : base(subject)
    {
    }

    /// <summary>The type of the event's handlers. Setting it also sets that of the accessors and the backing field.</summary>
    public TypeRef Type
    {
        get => Subject.Get<TypeRef>(Verb.Type);
        set => Subject.Do(Verb.SetType, NotNull(value, nameof(value)));
    }

    /// <summary>The <c>add</c> accessor, or null.</summary>
    public MethodDef? Adder => Subject.Get<MethodDef?>(Verb.Adder);

    /// <summary>The <c>remove</c> accessor, or null.</summary>
    public MethodDef? Remover => Subject.Get<MethodDef?>(Verb.Remover);

    /// <summary>The field in which the compiler keeps the handlers, or null.</summary>
    public FieldDef? BackingField => Subject.Get<FieldDef?>(Verb.BackingField);
}
