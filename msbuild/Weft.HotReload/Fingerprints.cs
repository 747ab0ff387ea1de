using System.Reflection.Emit;

namespace Weft.HotReload;

/// <summary>Tells an edited body from one that the compiler has only written again, as <c>hot_reload/fingerprint.rs</c> does.</summary>
internal static class Fingerprints
{
    public static uint Fingerprint(this Code code)
    {
        var hash = new Hash();
        foreach (Instruction instruction in code.Instructions())
        {
            if (instruction.Stem is "nop" or "br" or "leave" or "ldloc" or "ldloca" or "stloc")
            {
                continue;
            }

            hash.Add(instruction.Stem);
            OperandType kind = instruction.Op.OperandType;
            if (instruction.Stem == "ldc")
            {
                hash.Add(instruction.Operand);
                if (kind is OperandType.InlineI8 or OperandType.InlineR)
                {
                    hash.Add(code.Int32(instruction.End - 4));
                }
            }
            else if (kind == OperandType.InlineString)
            {
                hash.Add(code.Method.Module.ResolveString(instruction.Operand));
            }
            else if (kind is OperandType.InlineField or OperandType.InlineMethod)
            {
                string name = code.NameOf(instruction.Operand);
                hash.Add(name.IndexOfAny(['<', '$']) < 0 ? name : "");
            }
        }

        return hash.Value;
    }
}

/// <summary>FNV-1a, by whole numbers.</summary>
internal sealed class Hash
{
    public uint Value { get; private set; } = 0x811C9DC5;

    public void Add(int number) => Value = (Value ^ (uint)number) * 0x01000193;

    public void Add(string text)
    {
        foreach (char unit in text)
        {
            Add(unit);
        }
    }
}
