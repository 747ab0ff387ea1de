using System.Runtime.InteropServices;

namespace Weft.Authoring.Hosting;

/// <summary>Decodes the replies of one run. One that is a refusal becomes an exception.</summary>
internal sealed class ReplyReader(Editor editor)
{
    private static readonly object True = true;
    private static readonly object False = false;
    private static readonly object[] SmallNumbers = [.. Enumerable.Range(0, 256).Cast<object>()];

    private byte[] reply = new byte[4096];
    private char[] units = new char[256];
    private int position;

    /// <summary>The instructions that are being read, for those that branch to them.</summary>
    private Instruction[] instructions = [];

    public object? Read(IntPtr start, int length, Body? body)
    {
        if (reply.Length < length)
        {
            reply = new byte[Math.Max(length, 2 * reply.Length)];
        }

        Marshal.Copy(start, reply, 0, length);
        position = 0;
        return Read(body!);
    }

    private static object Box(int number) => (uint)number < SmallNumbers.Length ? SmallNumbers[number] : number;

    private static object ToScalar(Scalar type, long bits) => type switch
    {
        Scalar.Boolean => bits != 0 ? True : False,
        Scalar.Char => (char)bits,
        Scalar.SByte => (sbyte)bits,
        Scalar.Byte => (byte)bits,
        Scalar.Int16 => (short)bits,
        Scalar.UInt16 => (ushort)bits,
        Scalar.Int32 => Box((int)bits),
        Scalar.UInt32 => (uint)bits,
        Scalar.UInt64 => (ulong)bits,
        Scalar.Single => BitConverter.ToSingle(BitConverter.GetBytes((int)bits), 0),
        Scalar.Double => BitConverter.Int64BitsToDouble(bits),
        _ => (object)bits,
    };

    private object? Read(Body body) => (Tag)reply[position++] switch
    {
        Tag.Null => null,
        Tag.Handle => editor.ElementInReply(new Handle((Kind)reply[position++], ReadUInt16(), (uint)ReadInt32(), (uint)ReadInt32())),
        Tag.Int => Box(ReadInt32()),
        Tag.Slot => body.LocalInReply(ReadInt32()),
        Tag.Target => InstructionAt(body, ReadInt32()),
        Tag.Scalar => ToScalar((Scalar)reply[position++], BitConverter.ToInt64(reply, Take(sizeof(long)))),
        Tag.Text => ReadText(),
        Tag.Bytes => ReadBytes(),
        Tag.List => ReadList(body),
        Tag.Instructions => ReadInstructions(body),
        Tag.BadArgument => throw new ArgumentException(ReadText()),
        _ => throw new InvalidOperationException(ReadText()),
    };

    private int Take(int size) => (position += size) - size;

    private ushort ReadUInt16() => BitConverter.ToUInt16(reply, Take(sizeof(ushort)));

    private int ReadInt32() => BitConverter.ToInt32(reply, Take(sizeof(int)));

    // Not through an encoding, which would replace a lone surrogate.
    private string ReadText()
    {
        int length = ReadInt32();
        if (units.Length < length)
        {
            units = new char[length];
        }

        Buffer.BlockCopy(reply, Take(2 * length), units, 0, 2 * length);
        return new string(units, 0, length);
    }

    private byte[] ReadBytes()
    {
        byte[] bytes = new byte[ReadInt32()];
        Buffer.BlockCopy(reply, Take(bytes.Length), bytes, 0, bytes.Length);
        return bytes;
    }

    private object?[] ReadList(Body body)
    {
        object?[] items = new object?[ReadInt32()];
        for (int index = 0; index < items.Length; index++)
        {
            items[index] = Read(body);
        }

        return items;
    }

    private Instruction[] ReadInstructions(Body body)
    {
        Instruction[] all = instructions = new Instruction[ReadInt32()];
        for (int index = 0; index < all.Length; index++)
        {
            InstructionAt(body, index).Fill(ReadUInt16(), Read(body));
        }

        instructions = [];
        return all;
    }

    private Instruction InstructionAt(Body body, int index) => instructions[index] ??= new Instruction(body, index);
}
