using System.Reflection.Metadata;

namespace Judge;

/// <summary>
/// Whether an assembly is equivalent to one that was built anew from its IL text. All that a rewrite must keep is
/// compared, except what text does not say: unused references, the order of the tables, and of the symbols all but
/// source positions and the names of locals.
/// </summary>
internal static class Reassembly
{
    public static void Compare(Subject before, Subject after, Verdict verdict)
    {
        Facts.Compare(Declarations(before), Declarations(after), verdict);
        // A .res file has no place for it.
        Container.Compare(before, after, verdict, mayLose: Container.CodePage);
        if (after.Pdb is null)
        {
            verdict.Fault("there is no PDB that fits");
            return;
        }

        // Without any position to keep, the symbols describe the text itself.
        var hasPositions = before.Pdb?.MethodDebugInformation
            .Any(method => !before.Pdb.GetMethodDebugInformation(method).SequencePointsBlob.IsNil) == true;
        foreach (var method in before.MethodsWithIl)
        {
            var name = before.Names.Of(method);
            try
            {
                var twin = after.Names.Find(name) is { IsNil: false } found
                    ? (MethodDefinitionHandle)found
                    : throw new MismatchException("is gone");
                var original = new Alignment(new Code(before, method));
                var aligned = new Alignment(original.Code, new Code(after, twin), mayBeWrapped: false);
                Bodies.CompareBranches(original, aligned);
                Bodies.CompareFrames(original, aligned);
                if (before.Pdb is not null && !LocalNames(before.Pdb, original.Code).SequenceEqual(LocalNames(after.Pdb, aligned.Code)))
                {
                    throw new MismatchException("the names of its locals changed");
                }

                verdict.Bodies++;
                verdict.Instructions += original.Code.Instructions.Count;
                verdict.Positions += hasPositions ? SourcePositions.Compare(original, aligned) : 0;
            }
            catch (MismatchException mismatch)
            {
                verdict.Fault($"{name}: {mismatch.Message}");
            }
        }
    }

    public static Facts Declarations(Subject subject) => Rows.Of(subject).Select((topic, lines) => topic switch
    {
        "reference" => lines.Where(kind => kind is nameof(HandleKind.AssemblyReference) or nameof(HandleKind.ModuleReference)),
        "override" => lines.Order(StringComparer.Ordinal),
        // A stable sort by the enclosing type, which keeps the order of siblings.
        "types" => lines.OrderBy(name => name[..Math.Max(name.LastIndexOf('/'), 0)], StringComparer.Ordinal),
        _ => lines,
    });

    /// <summary>The first name of each slot. <c>V_3</c> is what disassemblers call a local that has none.</summary>
    private static IEnumerable<(int Slot, string Name)> LocalNames(MetadataReader pdb, Code code) =>
        pdb.GetLocalScopes(code.Method)
            .SelectMany(scope => pdb.GetLocalScope(scope).GetLocalVariables())
            .Select(pdb.GetLocalVariable)
            .Where(local => !local.Attributes.HasFlag(LocalVariableAttributes.DebuggerHidden))
            .Select(local => (Slot: local.Index, Name: pdb.GetString(local.Name)))
            .Where(local => local.Name.Length > 0)
            .DistinctBy(local => local.Slot)
            .Where(local => local.Name != $"V_{local.Slot}")
            .Order();
}
