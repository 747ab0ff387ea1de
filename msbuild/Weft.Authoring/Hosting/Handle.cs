namespace Weft.Authoring.Hosting;

/// <summary>The native library's name for an element; see native/authoring/src/wire.rs.</summary>
internal readonly struct Handle(Kind kind, ushort library, uint id, uint index) : IEquatable<Handle>
{
    public Kind Kind => kind;

    /// <summary>Zero for the assembly that is being enhanced.</summary>
    public ushort Library => library;

    public uint Id => id;

    public uint Index => index;

    /// <summary>A parameter, an instruction or a local of the same method, or that method.</summary>
    public Handle Part(Kind part, int number) => new(part, library, id, unchecked((uint)number));

    public bool Equals(Handle other) => id == other.Id && index == other.Index && kind == other.Kind && library == other.Library;

    public override bool Equals(object? other) => other is Handle handle && Equals(handle);

    public override int GetHashCode() => unchecked((int)(id + (index * 1_000_003) + ((uint)kind << 28) + (library * 7_368_787u)));
}
