using System.Reflection.Emit;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;

namespace Judge;

/// <summary>An instruction in canonical form: <c>ldloc.0</c> and <c>ldloc.s 0</c> are both <c>ldloc 0</c>.</summary>
/// <param name="Text">A string, or the name of the row that a token stands for.</param>
/// <param name="Targets">The offsets to which a branch or switch goes.</param>
internal readonly record struct Instruction(
    int Offset, string Name, long Number = 0, string? Text = null, int[]? Targets = null, EntityHandle Row = default)
{
    public bool Matches(Instruction other) =>
        (Name, Number, Text, Targets?.Length) == (other.Name, other.Number, other.Text, other.Targets?.Length);

    public override string ToString() => $"IL_{Offset:x4}: {Name} {Text ?? $"{Targets?.FirstOrDefault() ?? Number}"}";
}

/// <summary>A decoded method body. The opcodes come from the runtime's own list.</summary>
internal sealed class Code
{
    private static readonly Dictionary<ushort,
        (string Name, OperandType Operand, int Implied)> Opcodes = typeof(OpCodes).GetFields()
        .Select(field => (OpCode)field.GetValue(null)!)
        .ToDictionary(opcode => (ushort)opcode.Value, Canonical);

    public Code(Subject subject, MethodDefinitionHandle method)
    {
        Subject = subject;
        Method = method;
        Block = subject.Image.GetMethodBody(subject.Metadata.GetMethodDefinition(method).RelativeVirtualAddress);
        var il = Block.GetILReader();
        Size = il.Length;
        while (il.RemainingBytes > 0)
        {
            Instructions.Add(Read(ref il));
        }
    }

    public Subject Subject { get; }
    public MethodDefinitionHandle Method { get; }
    public MethodBodyBlock Block { get; }
    public int Size { get; }
    public List<Instruction> Instructions { get; } = [];

    private static (string, OperandType, int) Canonical(OpCode opcode) => opcode.Name!.Split('.') switch
    {
        ["ldc", "i4", "m1"] => ("ldc.i4", opcode.OperandType, -1),
        ["ldc", "i4", [>= '0' and <= '8' and var digit]] => ("ldc.i4", opcode.OperandType, digit - '0'),
        ["ldarg" or "ldloc" or "stloc", [>= '0' and <= '3' and var digit]] parts =>
            (parts[0], opcode.OperandType, digit - '0'),
        [.. var parts, "s"] => (string.Join('.', parts), opcode.OperandType, 0),
        _ => (opcode.Name, opcode.OperandType, 0),
    };

    private Instruction Read(ref BlobReader il)
    {
        var offset = il.Offset;
        ushort value = il.ReadByte();
        var (name, operand, implied) = Opcodes[value == 0xFE ? (ushort)(0xFE00 | il.ReadByte()) : value];
        var plain = new Instruction(offset, name, implied);
        return operand switch
        {
            OperandType.InlineNone => plain,
            OperandType.ShortInlineI => plain with { Number = il.ReadSByte() },
            OperandType.ShortInlineVar => plain with { Number = il.ReadByte() },
            OperandType.InlineVar => plain with { Number = il.ReadUInt16() },
            OperandType.InlineI or OperandType.ShortInlineR => plain with { Number = il.ReadInt32() },
            OperandType.InlineI8 or OperandType.InlineR => plain with { Number = il.ReadInt64() },
            OperandType.ShortInlineBrTarget => plain with { Targets = [il.ReadSByte() + il.Offset] },
            OperandType.InlineBrTarget => plain with { Targets = [il.ReadInt32() + il.Offset] },
            OperandType.InlineSwitch => plain with { Targets = ReadSwitch(ref il) },
            OperandType.InlineString => plain with
            {
                Text = Subject.Metadata.GetUserString(
                (UserStringHandle)MetadataTokens.Handle(il.ReadInt32()))
            },
            _ => WithRow(plain, MetadataTokens.EntityHandle(il.ReadInt32())),
        };
    }

    private Instruction WithRow(Instruction instruction, EntityHandle row) =>
        instruction with { Row = row, Text = Subject.Names.Of(row) };

    private static int[] ReadSwitch(ref BlobReader il)
    {
        var targets = new int[il.ReadInt32()];
        var end = il.Offset + (4 * targets.Length);
        for (var index = 0; index < targets.Length; index++)
        {
            targets[index] = end + il.ReadInt32();
        }

        return targets;
    }
}
