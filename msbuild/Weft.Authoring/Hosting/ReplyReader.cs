namespace Weft.Authoring.Hosting;

/// <summary>Decodes a reply. One that is a refusal becomes an exception.</summary>
internal sealed class ReplyReader(Editor editor, BinaryReader input)
{
    public object? Read() => (Tag)input.ReadByte() switch
    {
        Tag.Scalar => ToScalar((Scalar)input.ReadByte(), input.ReadInt64()),
        Tag.Text => ReadText(),
        Tag.List => ReadArray(Read),
        Tag.Handle => editor.ElementOf(new Handle((HandleKind)input.ReadByte(), input.ReadUInt32(), input.ReadUInt32())),
        Tag.BadArgument => throw new ArgumentException(ReadText()),
        Tag.BadOperation => throw new InvalidOperationException(ReadText()),
        _ => null,
    };

    private static object ToScalar(Scalar type, long bits) => type switch
    {
        Scalar.Boolean => bits != 0,
        Scalar.Char => (char)bits,
        Scalar.SByte => (sbyte)bits,
        Scalar.Byte => (byte)bits,
        Scalar.Int16 => (short)bits,
        Scalar.UInt16 => (ushort)bits,
        Scalar.Int32 => (int)bits,
        Scalar.UInt32 => (uint)bits,
        Scalar.UInt64 => (ulong)bits,
        Scalar.Single => BitConverter.ToSingle(BitConverter.GetBytes((int)bits), 0),
        Scalar.Double => BitConverter.Int64BitsToDouble(bits),
        _ => (object)bits,
    };

    private string ReadText() => new(ReadArray(() => (char)input.ReadUInt16()));

    private T[] ReadArray<T>(Func<T> read)
    {
        var items = new T[input.ReadInt32()];
        for (int index = 0; index < items.Length; index++)
        {
            items[index] = read();
        }

        return items;
    }
}
