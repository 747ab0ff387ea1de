using System.Reflection.Metadata;

namespace Judge;

/// <summary>Lists the lines and branches that coverlet would count in an assembly, without running it.</summary>
internal static class Coverage
{
    public const string Argument = "coverage";

    public static string Of(string path)
    {
        using var subject = new Subject(path);
        var counted = new SortedSet<string>(StringComparer.Ordinal);
        var exclusions = new CoverageExclusions(subject);
        foreach (var method in subject.MethodsWithIl.Where(method => !exclusions.Contain(method)))
        {
            var points = subject.Pdb!.GetMethodDebugInformation(method).GetSequencePoints()
                .Where(point => !point.IsHidden).ToList();
            if (points.Count > 0)
            {
                counted.UnionWith(points.SelectMany(point => Enumerable
                    .Range(point.StartLine, point.EndLine - point.StartLine + 1)
                    .Select(line => $"{Place(subject, point, line)} line")));
                counted.UnionWith(Branches(new Code(subject, method), points));
            }
        }

        return string.Concat(counted.Select(entry => entry + "\n"));
    }

    /// <summary>
    /// A way of a branch is known by its line and its number in the method. It is counted where it lands, so it looks
    /// tested as soon as any other way to that place is.
    /// </summary>
    private static IEnumerable<string> Branches(Code code, List<SequencePoint> points)
    {
        var instructions = code.Instructions;
        var byOffset = instructions.ToDictionary(instruction => instruction.Offset);
        var arrivals = instructions.Index().Where(item => item.Item.Name != "br")
            .SelectMany(item => Ways(item.Index)).Prepend(0).CountBy(Landing).ToDictionary();
        var (generated, number) = (new GeneratedBranches(code, points), 0);
        foreach (var (index, branch) in instructions.Index()
            .Where(item => GeneratedBranches.IsConditional(item.Item) && !generated.Contain(item.Index)))
        {
            var point = points.LastOrDefault(point => point.Offset <= branch.Offset, points[0]);
            foreach (var way in Ways(index))
            {
                var kind = arrivals[Landing(way)] == 1 ? "alone" : "with others";
                yield return $"{Place(code.Subject, point, point.StartLine)} branch {number++}, {kind}";
            }
        }

        IEnumerable<int> Ways(int index)
        {
            var (instruction, targets) = (instructions[index], instructions[index].Targets ?? []);
            return instruction.Name is "leave" or "ret" or "jmp" or "throw" or "rethrow" or "endfinally" or "endfilter"
                ? targets
                : targets.Prepend(instructions[index + 1].Offset);
        }

        int Landing(int offset)
        {
            var seen = new HashSet<int>();
            while (byOffset[offset] is { Name: "br", Targets: [var target] } && seen.Add(offset))
            {
                offset = target;
            }

            return offset;
        }
    }

    private static string Place(Subject subject, SequencePoint point, int line) =>
        $"{subject.Pdb!.GetString(subject.Pdb.GetDocument(point.Document).Name)}:{line:d4}";
}
