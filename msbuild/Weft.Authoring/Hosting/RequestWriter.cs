using System.Globalization;
using System.Reflection.Emit;
using System.Text;

namespace Weft.Authoring.Hosting;

/// <summary>Encodes a request. IL text goes as its code and its holes, and the library puts them together.</summary>
internal sealed class RequestWriter(Editor editor, BinaryWriter output)
{
    public void Write(object? value)
    {
        switch (value)
        {
            case null:
                output.Write((byte)Tag.Null);
                break;
            case string text:
                WriteText(Tag.Text, text);
                break;
            case Element element:
                WriteHandle(element);
                break;
            case FormattableString il:
                WriteIl(il);
                break;
            case IEnumerable<FormattableString> lines:
                foreach (FormattableString line in lines)
                {
                    Write(line);
                    WriteText(Tag.Code, "\n");
                }

                break;
            case OpCode opCode:
                WriteText(Tag.Code, opCode.Name ?? "");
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
                WriteScalar(Scalar.Int64, number.ToInt64(null));
                break;
            case Type type:
                throw new ArgumentException(
                    $"typeof({type.Name}) belongs to the build's own framework, not to the target's. "
                    + $"Write the type's name in the IL text: {type.FullName}.");
            default:
                throw new ArgumentException(
                    $"A {value.GetType()} cannot stand in IL text. Pass a string, a number or a part of the assembly.");
        }
    }

    private void WriteIl(FormattableString il)
    {
        var code = new StringBuilder();
        string format = il.Format;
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

            WriteText(Tag.Code, code.ToString());
            Write(il.GetArgument(index));
            (code.Length, at) = (0, end);
        }

        WriteText(Tag.Code, code.ToString());
    }

    private void WriteHandle(Element element)
    {
        if (element.Editor != editor)
        {
            throw new ArgumentException(
                $"This {element.GetType().Name} is from another run of an enhancer. Look it up in this run's assembly.");
        }

        output.Write((byte)Tag.Handle);
        output.Write((byte)element.Handle.Kind);
        output.Write(element.Handle.Id);
        output.Write(element.Handle.Index);
    }

    private void WriteScalar(Scalar type, long bits)
    {
        output.Write((byte)Tag.Scalar);
        output.Write((byte)type);
        output.Write(bits);
    }

    // Unit by unit, since an encoding would replace a lone surrogate.
    private void WriteText(Tag tag, string text)
    {
        output.Write((byte)tag);
        output.Write(text.Length);
        foreach (char unit in text)
        {
            output.Write((ushort)unit);
        }
    }
}
