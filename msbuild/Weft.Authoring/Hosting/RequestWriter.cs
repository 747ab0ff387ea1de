using System.Globalization;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Text;

namespace Weft.Authoring.Hosting;

/// <summary>Encodes a request. IL text goes as its code and its holes, and the library puts them together.</summary>
internal sealed class RequestWriter(Editor editor)
{
    /// <summary>Formats that are made at run time may never come again.</summary>
    private const int MaxFormats = 4096;

    private readonly Dictionary<string, Piece[]> formats = [];
    private char[] units = new char[256];
    private byte[] bytes = new byte[1024];

    public byte[] Bytes => bytes;

    public int Length { get; private set; }

    public void Write(Verb verb, Handle? subject, object?[] arguments)
    {
        Length = 0;
        WriteByte((byte)verb);
        if (subject is Handle handle)
        {
            WriteHandle(handle);
        }

        foreach (object? argument in arguments)
        {
            if (argument is byte[] contents)
            {
                WriteCounted(Tag.Bytes, contents, contents.Length, sizeof(byte));
            }
            else
            {
                Write(argument);
            }
        }
    }

    private static Piece[] Split(string format)
    {
        var (pieces, code) = (new List<Piece>(), new StringBuilder());
        for (int at = 0; at < format.Length; at++)
        {
            bool isDoubled = format[at] is '{' or '}' && at + 1 < format.Length && format[at + 1] == format[at];
            if (isDoubled || format[at] != '{')
            {
                code.Append(format[isDoubled ? at++ : at]);
                continue;
            }

            int end = format.IndexOf('}', at);
            string hole = end < 0 ? "" : format.Substring(at + 1, end - at - 1);
            if (!int.TryParse(hole, NumberStyles.None, CultureInfo.InvariantCulture, out int index))
            {
                throw new ArgumentException("A hole in IL text takes no format and no width. Remove its ':' or ',' part.");
            }

            pieces.Add(new Piece(code.ToString(), index));
            (code.Length, at) = (0, end);
        }

        return [.. pieces, new Piece(code.ToString(), null)];
    }

    private void Write(object? value)
    {
        switch (value)
        {
            case null:
                WriteByte((byte)Tag.Null);
                break;
            case string text:
                WriteText(text);
                break;
            case Element element:
                WriteElement(element);
                break;
            case FormattableString il:
                WriteIl(il);
                break;
            case IEnumerable<FormattableString> lines:
                foreach (FormattableString line in lines)
                {
                    Write(line);
                    WriteCode(Encoding.UTF8.GetBytes("\n"));
                }

                break;
            case OpCode opCode:
                WriteCode(Encoding.UTF8.GetBytes(opCode.Name ?? ""));
                break;
            case float number:
                WriteScalar(Scalar.Single, BitConverter.ToUInt32(BitConverter.GetBytes(number), 0));
                break;
            case double number:
                WriteScalar(Scalar.Double, BitConverter.DoubleToInt64Bits(number));
                break;
            case char character:
                WriteScalar(Scalar.Char, character);
                break;
            case bool truth:
                WriteScalar(Scalar.Boolean, truth ? 1 : 0);
                break;
            case IConvertible number when number.GetTypeCode() == TypeCode.UInt64:
                WriteScalar(Scalar.UInt64, unchecked((long)number.ToUInt64(null)));
                break;
            case IConvertible number when number.GetTypeCode() is >= TypeCode.SByte and <= TypeCode.Int64:
                // Both enums list the integers in the same order.
                WriteScalar(Scalar.SByte + (byte)(number.GetTypeCode() - TypeCode.SByte), number.ToInt64(null));
                break;
            case Type type:
                throw new ArgumentException(
                    $"typeof({type.Name}) belongs to the build's own framework, not to the target's. "
                    + $"Write the type's name in the IL text: {type.FullName}.");
            default:
                throw new ArgumentException(
                    $"A {value.GetType()} cannot stand in IL text or be a constant. Pass a string, a number or a part of the assembly.");
        }
    }

    // An overflow would end the build's process. A fixed depth would refuse texts that earlier releases took.
    private static void CheckStack()
    {
        try
        {
            RuntimeHelpers.EnsureSufficientExecutionStack();
        }
        catch (InsufficientExecutionStackException)
        {
            throw new ArgumentException(
                "The IL text has holes within holes too deeply. Collect its parts in a List<FormattableString>, and put that in one hole.");
        }
    }

    private void WriteIl(FormattableString il)
    {
        CheckStack();
        if (!formats.TryGetValue(il.Format, out Piece[]? pieces))
        {
            pieces = Split(il.Format);
            if (formats.Count < MaxFormats)
            {
                formats[il.Format] = pieces;
            }
        }

        foreach (Piece piece in pieces)
        {
            WriteCode(piece.Code);
            if (piece.Hole is int index)
            {
                Write(il.GetArgument(index));
            }
        }
    }

    private void WriteElement(Element element)
    {
        Subject subject = element.Subject;
        if (subject.Editor != editor)
        {
            throw new ArgumentException(
                $"This {element.GetType().Name} is from another run of an enhancer. Look it up in this run's assembly.");
        }

        WriteHandle(subject.Handle);
    }

    private void WriteHandle(Handle handle)
    {
        WriteByte((byte)Tag.Handle);
        WriteByte((byte)handle.Kind);
        WriteNumber(handle.Library, sizeof(ushort));
        WriteNumber(handle.Id, sizeof(uint));
        WriteNumber(handle.Index, sizeof(uint));
    }

    private void WriteScalar(Scalar type, long bits)
    {
        WriteByte((byte)Tag.Scalar);
        WriteByte((byte)type);
        WriteNumber(bits, sizeof(long));
    }

    private void WriteCode(byte[] code) => WriteCounted(Tag.Code, code, code.Length, sizeof(byte));

    // Not through an encoding, which would replace a lone surrogate.
    private void WriteText(string text)
    {
        if (units.Length < text.Length)
        {
            units = new char[text.Length];
        }

        text.CopyTo(0, units, 0, text.Length);
        WriteCounted(Tag.Text, units, text.Length, sizeof(char));
    }

    private void WriteCounted(Tag tag, Array items, int count, int itemSize)
    {
        WriteByte((byte)tag);
        WriteNumber(count, sizeof(int));
        int start = Reserve(count * itemSize);
        Buffer.BlockCopy(items, 0, bytes, start, count * itemSize);
    }

    private void WriteByte(byte value) => WriteNumber(value, sizeof(byte));

    private void WriteNumber(long bits, int size)
    {
        for (int at = Reserve(size); size > 0; size--, bits >>= 8)
        {
            bytes[at++] = unchecked((byte)bits);
        }
    }

    private int Reserve(int size)
    {
        Length = checked(Length + size);
        if (bytes.Length < Length)
        {
            Array.Resize(ref bytes, Math.Max(Length, 2 * bytes.Length));
        }

        return Length - size;
    }

    /// <summary>Code, and the number of the argument that follows it.</summary>
    private sealed class Piece(string code, int? hole)
    {
        public byte[] Code { get; } = Encoding.UTF8.GetBytes(code);

        public int? Hole => hole;
    }
}
