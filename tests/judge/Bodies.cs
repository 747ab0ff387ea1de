using System.Reflection.Metadata;

namespace Judge;

/// <summary>
/// Compares every method body, and with it the symbols, whose offsets only make sense beside the code.
/// </summary>
internal static class Bodies
{
    public static void Compare(Subject before, Subject after, Change change, Verdict verdict)
    {
        var (was, now) = (new Facts(), new Facts());
        var symbols = before.Pdb is not null && after.Pdb is not null
            ? (Was: new Symbols(before, before.Pdb, was), Now: new Symbols(after, after.Pdb, now))
            : default((Symbols Was, Symbols Now)?);
        foreach (var method in before.MethodsWithIl)
        {
            var name = before.Names.Of(method);
            var twin = after.Names.Find(name);
            if (twin.IsNil
                || after.Metadata.GetMethodDefinition((MethodDefinitionHandle)twin).RelativeVirtualAddress == 0)
            {
                verdict.Fault($"{name}: lost its body");
                continue;
            }

            try
            {
                var original = new Alignment(new Code(before, method));
                var aligned =
                    new Alignment(original.Code, new Code(after, (MethodDefinitionHandle)twin), change == Change.Trace);
                CompareBranches(original, aligned);
                CompareFrames(original, aligned);
                verdict.Bodies++;
                verdict.Wrapped += aligned.IsWrapped ? 1 : 0;
                verdict.Instructions += original.Code.Instructions.Count;
                symbols?.Was.Method(original);
                symbols?.Now.Method(aligned);
                verdict.Positions += symbols is null ? 0 : SourcePositions.Compare(original, aligned);
            }
            catch (MismatchException mismatch)
            {
                verdict.Fault($"{name}: {mismatch.Message}");
            }
        }

        symbols?.Was.Module();
        symbols?.Now.Module();
        Facts.Compare(was, now, verdict, (_, topic) => topic == Symbols.LocalSignature);
    }

    /// <summary>For renamed methods, whose code must be the same byte for byte.</summary>
    public static void CompareByToken(Subject before, Subject after, Verdict verdict)
    {
        if (!before.MethodsWithIl.SequenceEqual(after.MethodsWithIl))
        {
            verdict.Fault("the methods changed their tokens");
            return;
        }

        foreach (var method in before.MethodsWithIl)
        {
            verdict.Bodies++;
            if (!Bytes(before, method).SequenceEqual(Bytes(after, method)))
            {
                verdict.Fault($"{before.Names.Of(method)}: its code changed");
            }
        }

        static byte[] Bytes(Subject subject, MethodDefinitionHandle method) => subject.Image
            .GetMethodBody(subject.Metadata.GetMethodDefinition(method).RelativeVirtualAddress).GetILBytes()!;
    }

    public static void CompareBranches(Alignment original, Alignment aligned)
    {
        var branches = aligned.Code.Instructions.Where(instruction => instruction.Targets is not null)
            .ToDictionary(branch => branch.Offset);
        foreach (var (index, was) in original.Code.Instructions.Index().Where(item => item.Item.Targets is not null))
        {
            var now = branches[aligned.Starts[index]];
            foreach (var (from, to) in was.Targets!.Zip(now.Targets!))
            {
                if (to < aligned.Starts[0] || original.Position(from) != aligned.Position(to))
                {
                    throw new MismatchException(
                        $"branch `{was}` went to {original.Position(from)} and goes to {aligned.Position(to)}");
                }
            }
        }
    }

    public static void CompareFrames(Alignment original, Alignment aligned)
    {
        var (was, now) = (original.Code.Block, aligned.Code.Block);
        var (wasLocals, nowLocals) = (original.Code.Subject.Names.Locals(was.LocalSignature),
            aligned.Code.Subject.Names.Locals(now.LocalSignature));
        if (!wasLocals.SequenceEqual(aligned.IsWrapped ? nowLocals.Take(wasLocals.Length) : nowLocals))
        {
            throw new MismatchException(
                $"locals ({string.Join(", ", wasLocals)}) became ({string.Join(", ", nowLocals)})");
        }

        var needsZeroing = wasLocals.Length > 0
            || original.Code.Instructions.Exists(instruction => instruction.Name == "localloc");
        if (needsZeroing && was.LocalVariablesInitialized != now.LocalVariablesInitialized)
        {
            throw new MismatchException("the flag that zeroes locals changed");
        }

        var kept = aligned.IsProtected ? now.ExceptionRegions.SkipLast(1) : now.ExceptionRegions;
        if (!was.ExceptionRegions.Select(region => Describe(region, original))
            .SequenceEqual(kept.Select(region => Describe(region, aligned))))
        {
            throw new MismatchException("exception handlers changed");
        }

        var wrapper = now.ExceptionRegions.LastOrDefault();
        var covers = wrapper.Kind is ExceptionRegionKind.Finally or ExceptionRegionKind.Fault
            && wrapper.TryOffset <= aligned.Starts[0]
            && wrapper.TryOffset + wrapper.TryLength >= aligned.Starts[^1];
        if (aligned.IsProtected && !covers)
        {
            throw new MismatchException("no finally or fault handler covers the original code");
        }
    }

    private static string Describe(ExceptionRegion region, Alignment body)
    {
        int[] edges = [region.TryOffset, region.TryOffset + region.TryLength, region.HandlerOffset,
            region.HandlerOffset + region.HandlerLength, Math.Max(region.FilterOffset, region.TryOffset)];
        var positions = edges.Select(
            edge => edge < body.Starts[0] || edge > body.Starts[^1] ? "in added code" : body.Position(edge));
        return $"{region.Kind} {body.Code.Subject.Names.Of(region.CatchType)} {string.Join(" ", positions)}";
    }
}
