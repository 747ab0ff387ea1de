using System.Reflection;
using System.Reflection.Emit;

namespace Weft.HotReload;

/// <summary>A method's present body, as the runtime has it.</summary>
internal sealed class Code(MethodBase method)
{
    private static readonly Dictionary<short, OpCode> OpCodesByValue =
        typeof(OpCodes).GetFields().Select(field => (OpCode)field.GetValue(null)).ToDictionary(op => op.Value);

    public MethodBase Method => method;

    public MethodBody? Body { get; } = method.GetMethodBody();

    public byte[] Bytes => field ??= Body?.GetILAsByteArray() ?? [];

    public Type[]? TypeArguments => method.DeclaringType?.GetGenericArguments();

    public Type[]? MethodArguments => method.IsGenericMethod ? method.GetGenericArguments() : null;

    public IEnumerable<Instruction> Instructions()
    {
        for (int at = 0; at < Bytes.Length;)
        {
            OpCode op = OpCodesByValue[Bytes[at] == 0xFE ? (short)(0xFE00 | Bytes[at + 1]) : Bytes[at]];
            int operand = at + op.Size;
            int size = op.OperandType switch
            {
                OperandType.InlineNone => 0,
                OperandType.ShortInlineBrTarget or OperandType.ShortInlineI or OperandType.ShortInlineVar => 1,
                OperandType.InlineVar => 2,
                OperandType.InlineI8 or OperandType.InlineR => 8,
                OperandType.InlineSwitch => 4 + (4 * Int32(operand)),
                _ => 4,
            };
            int value = size switch
            {
                0 => Implied(op),
                1 => op.OperandType == OperandType.ShortInlineVar ? Bytes[operand] : (sbyte)Bytes[operand],
                2 => BitConverter.ToUInt16(Bytes, operand),
                _ => Int32(operand),
            };
            yield return new Instruction(op, at, operand + size, value);
            at = operand + size;
        }
    }

    public int Int32(int at) => BitConverter.ToInt32(Bytes, at);

    public string NameOf(int member) => method.Module.ResolveMember(member, TypeArguments, MethodArguments).Name;

    /// <summary>The number in the name of <c>ldarg.1</c> or <c>ldc.i4.m1</c>.</summary>
    private static int Implied(OpCode op) => op == OpCodes.Ldc_I4_M1 ? -1 : op.Name[op.Name.Length - 1] - '0';
}

/// <param name="op">The opcode.</param>
/// <param name="start">Its offset.</param>
/// <param name="end">The offset of the next instruction.</param>
/// <param name="operand">The operand, also one that the opcode implies, or the first four bytes of a longer one.</param>
internal readonly struct Instruction(OpCode op, int start, int end, int operand)
{
    public OpCode Op => op;

    public int Start => start;

    public int End => end;

    public int Operand => operand;

    /// <summary>What all forms of the opcode have in common, such as <c>ldarg</c>.</summary>
    public string Stem => op.Name.Split('.')[0];
}
