using Microsoft.Build.Framework;
using Microsoft.Build.Utilities;

namespace Weft.Tasks;

/// <summary>Tells the rest of the build what the last merge has taken in.</summary>
public sealed class MergeList : WeftTask
{
    private static readonly string[] Endings = [".dll", ".exe", ".pdb", ".xml", ".resources.dll", ".dll.config", ".dll.mdb"];

    /// <summary>Files that are about to be copied or published.</summary>
    public ITaskItem[]? Files { get; set; }

    /// <summary>Those of them that belong to a merged assembly.</summary>
    [Output]
    public ITaskItem[]? Merged { get; private set; }

    /// <summary>What the satellites of those assemblies hold, for the project's own satellites.</summary>
    [Output]
    public ITaskItem[]? Resources { get; private set; }

    internal static string PathFor(string statePrefix) => statePrefix + ".merged";

    private protected override void Run()
    {
        string list = PathFor(FullPath(StatePrefix));
        ILookup<string, string[]> lines = File.ReadAllLines(list).Select(line => line.Split(['\t'], 4)).ToLookup(line => line[0]);
        var names = new HashSet<string>(
            lines["assembly"].SelectMany(line => Endings.Select(ending => line[1] + ending)), StringComparer.OrdinalIgnoreCase);
        Merged = [.. (Files ?? []).Where(file => names.Contains(Path.GetFileName(file.ItemSpec)))];
        Resources = [.. lines["resource"].Select(line => Resource(Path.Combine(Path.GetDirectoryName(StatePrefix!.ItemSpec), line[2]), line[1], line[3]))];
    }

    private static TaskItem Resource(string file, string culture, string name) => new(file, new Dictionary<string, string>
    {
        ["Culture"] = culture,
        ["WithCulture"] = "true",
        ["Type"] = "Non-Resx",
        ["LogicalName"] = name,
    });
}
