namespace Weft.Authoring.Hosting;

/// <summary>The kinds of native/enhancers/src/custom/wire.rs.</summary>
internal enum HandleKind : byte
{
    Assembly,
    Type,
    Field,
    Method,
    Property,
    Event,
    Parameter,
    Attribute,
    TypeRef,
    MemberRef,
    Instruction,
    Local,
}

/// <summary>The native library's name for an element. Only the library knows what the numbers mean.</summary>
internal readonly struct Handle(HandleKind kind, uint id, uint index) : IEquatable<Handle>
{
    public HandleKind Kind => kind;

    public uint Id => id;

    public uint Index => index;

    public Element ToElement(Editor editor) => kind switch
    {
        HandleKind.Assembly => new AssemblyDef(editor, this),
        HandleKind.Type => new TypeDef(editor, this),
        HandleKind.Field => new FieldDef(editor, this),
        HandleKind.Method => new MethodDef(editor, this),
        HandleKind.Property => new PropertyDef(editor, this),
        HandleKind.Event => new EventDef(editor, this),
        HandleKind.Parameter => new ParameterDef(editor, this),
        HandleKind.Attribute => new AttributeUse(editor, this),
        HandleKind.TypeRef => new TypeRef(editor, this),
        HandleKind.MemberRef => new MemberRef(editor, this),
        HandleKind.Instruction => new Instruction(editor, this),
        _ => new Local(editor, this),
    };

    public bool Equals(Handle other) => (kind, id, index) == (other.Kind, other.Id, other.Index);

    public override bool Equals(object? other) => other is Handle handle && Equals(handle);

    public override int GetHashCode() => (kind, id, index).GetHashCode();
}
