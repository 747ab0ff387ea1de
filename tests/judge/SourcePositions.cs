using System.Reflection.Metadata;

namespace Judge;

/// <summary>
/// Checks that each original instruction maps to the same source text, and that added code maps to none.
/// </summary>
internal static class SourcePositions
{
    private readonly record struct Point(int Offset, string? Source);

    /// <returns>How many original instructions have a source position.</returns>
    public static int Compare(Alignment original, Alignment aligned)
    {
        var (was, now) = (Points(original.Code), Points(aligned.Code));
        var mapped = 0;
        foreach (var (index, instruction) in original.Code.Instructions.Index()
            .Where(item => !IsDeadReturn(item.Index, item.Item)))
        {
            var source = SourceAt(was, instruction.Offset);
            var found = SourceAt(now, aligned.Moved.GetValueOrDefault(index, aligned.Starts[index]));
            if (found != source)
            {
                throw new MismatchException(
                    $"source position of `{instruction}` changed from {source ?? "hidden"} to {found ?? "hidden"}");
            }

            mapped += source is null ? 0 : 1;
        }

        // Optimised code reports offset 0 wherever it has no better one, so that offset may keep its position.
        if (aligned.IsWrapped && !aligned.Code.Subject.IsDebugBuild && now is [{ Offset: 0 } first, ..]
            && first.Source == SourceAt(was, 0))
        {
            now[0] = first with { Source = null };
        }

        // Only the start of a point can hold a breakpoint, so two neighbours with one position must stay two.
        var stops = now.Where(point => point.Source is not null && point.Offset < aligned.Starts[^1])
            .Select(point => aligned.Position(point.Offset));
        if (!was.Where(point => point.Source is not null && point.Offset < original.Code.Size)
            .Select(point => original.Position(point.Offset)).SequenceEqual(stops))
        {
            throw new MismatchException("the places where a debugger stops changed");
        }

        var added = aligned.Code.Instructions.Where(instruction => instruction.Offset < aligned.Starts[0]
            || instruction.Offset >= aligned.Starts[^1]);
        foreach (var instruction in added.Where(instruction => instruction.Name != "ret"
            && !aligned.Moved.ContainsValue(instruction.Offset)))
        {
            if (SourceAt(now, instruction.Offset) is { } source)
            {
                throw new MismatchException($"added `{instruction}` is not hidden: it maps to {source}");
            }
        }

        return mapped;

        bool IsDeadReturn(int index, Instruction instruction) => instruction.Name == "ret"
            && aligned.Moved.ContainsKey(index);
    }

    private static string? SourceAt(List<Point> points, int offset)
    {
        var index = points.BinarySearch(new Point(offset, null), ByOffset);
        return index >= 0 ? points[index].Source : index == ~0 ? null : points[~index - 1].Source;
    }

    private static Comparer<Point> ByOffset { get; } =
        Comparer<Point>.Create((left, right) => left.Offset.CompareTo(right.Offset));

    private static List<Point> Points(Code code)
    {
        var pdb = code.Subject.Pdb!;
        if (pdb.MethodDebugInformation.Count == 0)
        {
            return [];
        }

        return [.. pdb.GetMethodDebugInformation(code.Method).GetSequencePoints()
            .Select(point => new Point(point.Offset, Source(pdb, point)))];
    }

    private static string? Source(MetadataReader pdb, SequencePoint point) => point.IsHidden
        ? null
        : $"{pdb.GetString(pdb.GetDocument(point.Document).Name)}"
            + $"({point.StartLine},{point.StartColumn},{point.EndLine},{point.EndColumn})";
}
