using System.Reflection;
using System.Reflection.Metadata;

namespace Judge;

internal sealed class MismatchException(string message) : Exception(message);

/// <summary>
/// Finds each original instruction in a body that may have been wrapped. Only the ways out may differ, and each of
/// them is followed through the added code to see that it still leaves with the same values.
/// </summary>
internal sealed class Alignment
{
    private const MethodImplAttributes RuntimeAsync = (MethodImplAttributes)0x2000;

    private readonly List<Instruction> original;
    private readonly List<Instruction> now;
    private readonly int originalLocals;
    private readonly int[] starts;
    private int next;

    /// <summary>A body aligned with itself.</summary>
    public Alignment(Code code) : this(code, code, false)
    {
    }

    public Alignment(Code before, Code after, bool mayBeWrapped)
    {
        Code = after;
        (original, now) = (before.Instructions, after.Instructions);
        originalLocals = before.Subject.Names.Locals(before.Block.LocalSignature).Length;
        starts = new int[original.Count + 1];
        IsWrapped = mayBeWrapped && now.Exists(IsHook);
        if (IsWrapped)
        {
            // A method that the runtime suspends enters and exits at once, and has no handler.
            var method = after.Subject.Metadata.GetMethodDefinition(after.Method);
            IsProtected = !method.ImplAttributes.HasFlag(RuntimeAsync);
            next = (IsProtected ? now.FindIndex(IsHook) : now.FindLastIndex(IsHook)) + 1;
        }

        for (var index = 0; index < original.Count;)
        {
            index += Match(index);
        }

        starts[^1] = At(next).Offset;
        if (!IsProtected && next != now.Count)
        {
            throw new MismatchException($"gained `{At(next)}`");
        }
    }

    public Code Code { get; }
    public bool IsWrapped { get; }
    public bool IsProtected { get; }

    /// <summary>
    /// For each original instruction, and then for the end of them all, the offset of what stands for it.
    /// </summary>
    public IReadOnlyList<int> Starts => starts;

    /// <summary>The original tail calls and jumps, by index, with their offsets behind the handler.</summary>
    public Dictionary<int, int> Moved { get; } = [];

    /// <summary>
    /// Says which original instruction an offset points at. The added code at either end counts as that end.
    /// </summary>
    public string Position(long offset)
    {
        var index = Array.BinarySearch(starts, (int)Math.Clamp(offset, starts[0], starts[^1]));
        return offset > Code.Size ? "past the end" : index >= 0 ? $"#{FirstAt(index)}" : $"inside #{~index - 1}";
    }

    private int FirstAt(int index) => index > 0 && starts[index - 1] == starts[index] ? FirstAt(index - 1) : index;

    private static bool IsHook(Instruction instruction) => instruction.Name == "call"
        && Names.IsInjected(instruction.Text!);

    private bool IsAddedLocal(Instruction instruction, string name) => instruction.Name == name
        && instruction.Number >= originalLocals;

    private Instruction At(int index) => index < now.Count ? now[index] : new Instruction(Code.Size, "the end");

    /// <returns>How many original instructions were matched.</returns>
    private int Match(int index)
    {
        starts[index] = At(next).Offset;
        var exit = IsProtected ? ExitLength(index) : 0;
        if (exit == 0)
        {
            Expect(original[index], At(next++));
            return 1;
        }

        var landing = FollowExit(original[index]);
        for (var step = 0; step < exit; step++)
        {
            starts[index + step] = starts[index];
            Expect(original[index + step], At(landing + step));
            if (original[index].Name != "ret")
            {
                Moved[index + step] = At(landing + step).Offset;
            }
        }

        if (original[index].Name is "ret" or "jmp")
        {
            return exit;
        }

        // The `ret` of a tail call goes with it, and also stays behind if something else points at it.
        Expect(original[index + exit], At(landing + exit));
        if (ReturnsAhead() >= original.Skip(index + exit).TakeWhile(instruction => instruction.Name == "ret").Count())
        {
            return exit;
        }

        starts[index + exit] = starts[index];
        Moved[index + exit] = At(landing + exit).Offset;
        return exit + 1;
    }

    /// <summary>How many replacements of a <c>ret</c> come next.</summary>
    private int ReturnsAhead()
    {
        for (var (count, index) = (0, next); ; count++, index++)
        {
            index += IsAddedLocal(At(index), "stloc") ? 1 : 0;
            if (At(index) is not { Name: "leave", Targets: [var target] }
                || now.SkipWhile(instruction => instruction.Offset < target)
                    .FirstOrDefault(IsOriginalOrReturn).Name != "ret")
            {
                return count;
            }
        }

        bool IsOriginalOrReturn(Instruction instruction) => !IsHook(instruction) && !IsAddedLocal(instruction, "ldloc")
            && instruction.Name != "nop";
    }

    /// <summary>How many instructions from here on are a return, a jump, or a tail call with its prefixes.</summary>
    private int ExitLength(int index)
    {
        var prefixes = original.Skip(index).TakeWhile(instruction => instruction.Name.EndsWith('.'));
        return original[index].Name switch
        {
            "ret" or "jmp" => 1,
            [.., '.'] when prefixes.Any(prefix => prefix.Name == "tail.") => prefixes.Count() + 1,
            _ => 0,
        };
    }

    /// <summary>Runs the added code of one way out on symbolic values.</summary>
    /// <returns>The index at which the original instructions must go on.</returns>
    private int FollowExit(Instruction exit)
    {
        var saved = new List<long>();
        for (; IsAddedLocal(At(next), "stloc"); next++)
        {
            saved.Insert(0, At(next).Number);
        }

        var leave = At(next++);
        if (leave.Name != "leave"
            || now.FindIndex(instruction => instruction.Offset == leave.Targets![0]) is not (>= 0 and var index))
        {
            throw new MismatchException($"`{exit}` became `{leave}`, which does not leave the wrapper");
        }

        var stack = new List<long>();
        for (; IsHook(At(index)) || IsAddedLocal(At(index), "ldloc") || At(index).Name == "nop"; index++)
        {
            if (IsHook(At(index)))
            {
                var hook = Code.Subject.Metadata.GetMethodDefinition((MethodDefinitionHandle)At(index).Row);
                var arguments = hook.DecodeSignature(Code.Subject.Names, null).ParameterTypes.Length;
                stack.RemoveRange(stack.Count - arguments, arguments);
            }
            else if (At(index).Name != "nop")
            {
                stack.Add(At(index).Number);
            }
        }

        if (!stack.SequenceEqual(saved) || saved.Distinct().Count() != saved.Count)
        {
            throw new MismatchException(
                $"`{exit}` saves locals [{string.Join(", ", saved)}] but loads [{string.Join(", ", stack)}]");
        }

        return index;
    }

    private static void Expect(Instruction was, Instruction found)
    {
        if (!was.Matches(found))
        {
            throw new MismatchException($"instruction `{was}` became `{found}`");
        }
    }
}
