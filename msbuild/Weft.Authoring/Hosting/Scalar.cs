namespace Weft.Authoring.Hosting;

/// <summary>The type of a scalar: its element type in ECMA-335.</summary>
internal enum Scalar : byte
{
    Boolean = 2,
    Char,
    SByte,
    Byte,
    Int16,
    UInt16,
    Int32,
    UInt32,
    Int64,
    UInt64,
    Single,
    Double,
}
