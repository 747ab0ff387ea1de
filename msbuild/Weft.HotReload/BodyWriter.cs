using System.Reflection;
using System.Reflection.Emit;

namespace Weft.HotReload;

/// <summary>Writes a body again, instruction by instruction. Branches and handlers follow, whatever is put in between.</summary>
internal sealed class BodyWriter(Code original)
{
    /// <summary>No replacement needs more of the stack than this, beyond what the instruction did.</summary>
    private const int ExtraStack = 2;

    private readonly List<byte> code = [];
    private readonly int[] newOffsets = new int[original.Bytes.Length + 1];

    /// <summary>Each distance that is still to be written: its place, what it counts from, and its target in the original.</summary>
    private readonly List<(int At, int From, int Target)> jumps = [];

    public byte[] Bytes => [.. code];

    /// <summary>What follows stands for this instruction.</summary>
    public void Begin(Instruction instruction) => newOffsets[instruction.Start] = code.Count;

    public void Emit(OpCode op, int operand)
    {
        code.AddRange(op.Size == 1 ? [(byte)op.Value] : [0xFE, (byte)op.Value]);
        code.AddRange(BitConverter.GetBytes(operand).Take(op.OperandType == OperandType.InlineVar ? 2 : 4));
    }

    public void Copy(Instruction instruction)
    {
        OpCode op = instruction.Op;
        if (op.OperandType == OperandType.ShortInlineBrTarget)
        {
            code.Add((byte)(op == OpCodes.Leave_S ? OpCodes.Leave.Value : op.Value + OpCodes.Br.Value - OpCodes.Br_S.Value));
            code.AddRange(new byte[4]);
        }
        else
        {
            code.AddRange(new ArraySegment<byte>(original.Bytes, instruction.Start, instruction.End - instruction.Start));
        }

        if (op.OperandType is OperandType.ShortInlineBrTarget or OperandType.InlineBrTarget)
        {
            jumps.Add((code.Count - 4, code.Count, instruction.End + instruction.Operand));
        }

        for (int back = op == OpCodes.Switch ? 4 * instruction.Operand : 0; back > 0; back -= 4)
        {
            jumps.Add((code.Count - back, code.Count, instruction.End + original.Int32(instruction.End - back)));
        }
    }

    /// <summary>The whole body, in the fat format.</summary>
    public byte[] Finish(TypeTokens types)
    {
        newOffsets[original.Bytes.Length] = code.Count;
        foreach ((int at, int from, int target) in jumps)
        {
            for (int part = 0; part < 4; part++)
            {
                code[at + part] = (byte)((newOffsets[target] - from) >> (8 * part));
            }
        }

        MethodBody body = original.Body!;
        IList<ExceptionHandlingClause> clauses = body.ExceptionHandlingClauses;
        var bytes = new List<byte>();
        int flags = 0x3003 | (body.InitLocals ? 0x10 : 0) | (clauses.Count > 0 ? 0x08 : 0);
        int locals = body.LocalSignatureMetadataToken;
        bytes.Put(flags | (body.MaxStackSize + ExtraStack) << 16, code.Count, (locals & 0xFFFFFF) == 0 ? 0 : locals);
        bytes.AddRange(code);
        if (clauses.Count > 0)
        {
            bytes.Align();
            bytes.Put(0x41 | (4 + (24 * clauses.Count)) << 8);
        }

        foreach (ExceptionHandlingClause clause in clauses)
        {
            (int guarded, int handler) = (newOffsets[clause.TryOffset], newOffsets[clause.HandlerOffset]);
            bytes.Put((int)clause.Flags, guarded, newOffsets[clause.TryOffset + clause.TryLength] - guarded);
            bytes.Put(handler, newOffsets[clause.HandlerOffset + clause.HandlerLength] - handler, clause.Flags switch
            {
                ExceptionHandlingClauseOptions.Clause => types.Of(clause.CatchType, original),
                ExceptionHandlingClauseOptions.Filter => newOffsets[clause.FilterOffset],
                _ => 0,
            });
        }

        return [.. bytes];
    }
}

internal static class ByteLists
{
    public static void Put(this List<byte> bytes, params int[] numbers) => bytes.AddRange(numbers.SelectMany(BitConverter.GetBytes));

    public static void Align(this List<byte> bytes) => bytes.AddRange(new byte[-bytes.Count & 3]);
}
