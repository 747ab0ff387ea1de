using System.Reflection.Metadata;
using System.Text.RegularExpressions;

namespace Judge;

/// <summary>Compares a merged assembly with those that went into it.</summary>
internal static class Merges
{
    /// <summary>What a merge puts before the namespace of a type whose name another one has.</summary>
    private static readonly Regex Prefix = new(@"^<[^<>/]+>\.?");

    public static void Compare(Case item, Subject merged, JitJudge jit, Verdict verdict)
    {
        List<Subject> parts = [.. item.Libraries.Prepend(item.Before).Select(path => new Subject(path))];
        try
        {
            CompareReferences(parts, merged, verdict);
            if (merged.Pdb is not null)
            {
                ComparePositions(parts, merged, verdict);
            }

            if (item.Probe is not null)
            {
                CompareCompilation(parts, merged, jit, item.Probe, verdict);
            }
        }
        finally
        {
            parts.ForEach(part => part.Dispose());
        }
    }

    private static void CompareReferences(List<Subject> parts, Subject merged, Verdict verdict)
    {
        var names = parts.Select(part => part.Metadata.GetString(part.Metadata.GetAssemblyDefinition().Name));
        var referenced = merged.Metadata.AssemblyReferences
            .Select(handle => merged.Metadata.GetString(merged.Metadata.GetAssemblyReference(handle).Name));
        foreach (var name in referenced.Intersect(names, StringComparer.OrdinalIgnoreCase))
        {
            verdict.Fault($"it still refers to {name}");
        }
    }

    /// <summary>The attributes that stand in for the framework's become one, with the lines of one.</summary>
    private static void ComparePositions(List<Subject> parts, Subject merged, Verdict verdict)
    {
        var kept = Positions(merged).ToHashSet();
        foreach (var position in parts.SelectMany(Positions).Where(it => !it.Type.EndsWith("Attribute", StringComparison.Ordinal)))
        {
            verdict.Positions++;
            if (!kept.Contains(position))
            {
                verdict.Fault($"it has lost the source position {position}");
            }
        }
    }

    private static IEnumerable<(string Type, string File, int Offset, int Line, int Column)> Positions(Subject subject) =>
        from method in subject.MethodsWithIl
        where subject.Pdb is { MethodDebugInformation.Count: > 0 }
        let type = subject.Metadata.GetString(subject.Metadata.GetTypeDefinition(subject.TypesAround(method).First()).Name)
        from point in subject.Pdb!.GetMethodDebugInformation(method).GetSequencePoints()
        let file = subject.Pdb!.GetString(subject.Pdb.GetDocument(point.Document).Name)
        select (type, file, point.Offset, point.StartLine, point.StartColumn);

    private static void CompareCompilation(List<Subject> parts, Subject merged, JitJudge jit, string[] probe, Verdict verdict)
    {
        var methods = merged.MethodsWithIl.ToList();
        var (answers, loads) = jit.Compile(merged, methods, probe);
        verdict.Bodies = methods.Count;
        verdict.Compiled = answers.Count(answer => answer == JitWorker.Compiled);
        verdict.NeverCompiled = methods.Count - verdict.Compiled;
        if (!loads)
        {
            if (parts.All(part => jit.Compile(part, [], probe).Loads))
            {
                verdict.Fault($"the runtime loads each part, but not the whole: {answers.FirstOrDefault()}");
            }

            return;
        }

        var failures = methods.Zip(answers).Where(it => IsFailure(it.Second)).ToLookup(it => Key(merged, it.First));
        var excuses = new List<string>();
        foreach (var part in parts.TakeWhile(_ => failures.Count > 0))
        {
            var originals = part.MethodsWithIl.Where(method => failures.Contains(Key(part, method))).ToList();
            var earlier = originals.Zip(jit.Compile(part, originals, probe).Answers);
            excuses.AddRange(earlier.Where(it => IsFailure(it.Second)).Select(it => Key(part, it.First)));
        }

        var counts = excuses.CountBy(key => key).ToDictionary();
        foreach (var (method, error) in failures.SelectMany(same => same.Skip(counts.GetValueOrDefault(same.Key))))
        {
            verdict.Fault($"{merged.Names.Of(method)}: the JIT rejects it: {error}");
        }
    }

    private static bool IsFailure(string answer) => answer is not (JitWorker.Compiled or JitWorker.NothingToDo);

    /// <summary>The same before and after. Overloads and same-named types share one, and so each failure excuses only one.</summary>
    private static string Key(Subject subject, MethodDefinitionHandle handle)
    {
        var reader = subject.Metadata;
        var types = subject.TypesAround(handle).Select(reader.GetTypeDefinition).ToList();
        var space = Prefix.Replace(reader.GetString(types[^1].Namespace), "");
        var name = reader.GetString(reader.GetMethodDefinition(handle).Name);
        return $"{space} {string.Join('/', types.Select(type => reader.GetString(type.Name)))} {name}";
    }
}
