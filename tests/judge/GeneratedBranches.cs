using System.Reflection.Metadata;

namespace Judge;

/// <summary>
/// The conditional branches of one method that coverlet takes for the compiler's. It tells them by the instructions
/// nearby, so added code can make it see more of them, or fewer.
/// </summary>
internal sealed class GeneratedBranches
{
    private const string Generated = "CompilerGenerated";

    private readonly Code code;
    private readonly List<SequencePoint> lines;
    private readonly bool isAsync;
    private readonly HashSet<int> dispatch = [];

    /// <summary>Null where coverlet fails to look for these, and then leaves out every branch.</summary>
    private readonly HashSet<int>? afterHandlers = [];

    public GeneratedBranches(Code code, List<SequencePoint> lines)
    {
        (this.code, this.lines) = (code, lines);
        var (subject, metadata) = (code.Subject, code.Subject.Metadata);
        var method = metadata.GetMethodDefinition(code.Method);
        if (metadata.GetString(method.Name) != "MoveNext"
            || !subject.TypesAround(code.Method).Any(type => subject.HasAttribute(type, Generated)))
        {
            return;
        }

        var interfaces = metadata.GetTypeDefinition(method.GetDeclaringType()).GetInterfaceImplementations()
            .Select(handle => subject.Names.Of(metadata.GetInterfaceImplementation(handle).Interface)).ToList();
        isAsync = interfaces.Exists(name => name.EndsWith(".IAsyncStateMachine", StringComparison.Ordinal));
        afterHandlers = isAsync ? FindAfterHandlers() : [];
        if (interfaces.Exists(name => name.EndsWith("System.Collections.IEnumerator", StringComparison.Ordinal)))
        {
            var first = Enumerable.Range(0, code.Instructions.Count)
                .Where(at => IsConditional(At(at))).Take(2).ToList();
            dispatch = [.. first.Take(first is [var only, ..] && At(only).Name == "switch" ? 1 : 2)];
        }
    }

    public static bool IsConditional(Instruction instruction) =>
        instruction is { Targets: not null, Name: not ("br" or "leave") };

    public bool Contain(int at) => afterHandlers is null || afterHandlers.Contains(at) || dispatch.Contains(at)
        || IsInHandlerWithoutLines(At(at).Offset) || IsOfAnyMethod(at)
        || (isAsync && (IsOfAwait(at) || IsOfCleanup(at)));

    private bool IsOfAnyMethod(int at) =>
        Before(at, 2).Any(load => load > 0 && IsCachedDelegate(At(load)))
        || (At(at).Name == "brfalse" && Is(at - 1, "ldfld", "x__combinedTokens "))
        || (At(at - 1) is { Name: "ldc.i4", Number: 1 } && At(at + 1).Name == "nop"
            && At(at).Targets![0] == At(at + 2).Offset);

    private bool IsOfAwait(int at)
    {
        var copiesState = At(0).Name == "ldarg" && Is(1, "ldfld", "::<>1__state ")
            && At(2) is { Name: "stloc", Number: 0 };
        var testsState = Before(at, 3).Any(load => At(load) is { Name: "ldloc", Number: 0 });
        var testsTask = Is(at - 1, "call", "::get_IsCompleted(") && Is(at - 1, "call", "TaskAwait");
        return copiesState && (testsState || testsTask);
    }

    /// <summary>What <c>await foreach</c>, <c>await using</c> and an <c>await</c> in a handler end with.</summary>
    private bool IsOfCleanup(int at) => At(at).Name switch
    {
        "brfalse" => Is(at - 1, "ldfld", "__disposeMode ") || Is(at - 1, "ldfld", "IAsyncEnumerator`1")
            || Follows(at, 3, "ldfld", " Object",
                load => Before(load, 4).Any(call => Is(call, "call", "::GetResult(")))
            || (Before(at + 4, 2).Any(call => Is(call, "callvirt", "::DisposeAsync("))
                && Before(at, 4).Any(leave => At(leave).Name == "leave" && At(leave - 1).Name == "stfld")),
        "brtrue" => Follows(at, 3, "isinst", "]System.Exception", test => At(test - 1).Name == "ldloc"),
        "beq" or "bne.un" => At(at - 1).Name == "ldc.i4" && Follows(at, 5, "ldfld", "::<",
            load => Before(load, 4).Any(call => Is(call, "callvirt", "ExceptionDispatchInfo::Throw("))),
        _ => false,
    };

    private bool IsInHandlerWithoutLines(int offset) => code.Block.ExceptionRegions.Any(region => region.Kind switch
    {
        ExceptionRegionKind.Filter => offset >= region.FilterOffset && offset < region.HandlerOffset,
        ExceptionRegionKind.Finally => IsIn(region, offset) && !lines.Exists(point => IsIn(region, point.Offset)),
        _ => false,
    });

    private static bool IsIn(ExceptionRegion region, int offset) =>
        offset >= region.HandlerOffset && offset < region.HandlerOffset + region.HandlerLength;

    /// <summary>The tests of which <c>catch</c> has run: one for each, and each within five instructions.</summary>
    private HashSet<int>? FindAfterHandlers()
    {
        var (found, regions, catches) = (new HashSet<int>(), code.Block.ExceptionRegions, 1);
        foreach (var end in regions.Select(region => region.HandlerOffset + region.HandlerLength))
        {
            if (regions.Any(next => next.HandlerOffset == end))
            {
                catches++;
                continue;
            }

            var at = code.Instructions.FindIndex(instruction => instruction.Offset == end);
            for (var round = 0; round < catches; round++)
            {
                var test = Enumerable.Range(at + 1, 5).FirstOrDefault(next => At(next).Name is "beq" or "bne.un", at);
                if (at < 0 || (test == at && at + 5 >= code.Instructions.Count))
                {
                    return null;
                }

                if (At(test - 1).Name == "ldc.i4" && At(test - 2).Name == "ldloc")
                {
                    found.Add(test);
                }

                at = test;
            }
        }

        return found;
    }

    /// <summary>Older versions know only a field of a class that is not generic.</summary>
    private bool IsCachedDelegate(Instruction load)
    {
        if (load is not { Name: "ldsfld", Row.Kind: HandleKind.FieldDefinition })
        {
            return false;
        }

        var field = code.Subject.Metadata.GetFieldDefinition((FieldDefinitionHandle)load.Row);
        return code.Subject.Metadata.GetString(field.Name) is ['<', '>', '9', '_', ..] or ['<', >= '0' and <= '9', ..]
            && code.Subject.HasAttribute(field.GetDeclaringType(), Generated);
    }

    private bool Follows(int at, int within, string name, string part, Func<int, bool> also) =>
        Before(at, within).Any(index => Is(index, name, part) && also(index));

    private bool Is(int at, string name, string part) =>
        At(at).Name == name && At(at).Text!.Contains(part, StringComparison.Ordinal);

    private static IEnumerable<int> Before(int at, int count) => Enumerable.Range(at - count, count);

    private Instruction At(int index) => code.Instructions.ElementAtOrDefault(index);
}
