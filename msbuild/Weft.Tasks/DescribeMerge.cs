using Microsoft.Build.Framework;

namespace Weft.Tasks;

/// <summary>Before the compiler: says what the merge is to take, as a part of the request.</summary>
public sealed class DescribeMerge : WeftTask
{
    /// <summary>The files of references that would be copied to the output.</summary>
    public ITaskItem[]? Copied { get; set; }

    /// <summary>The project's files that are no source.</summary>
    public ITaskItem[]? Content { get; set; }

    /// <summary>The <c>WeftMergeExclude</c> items.</summary>
    public ITaskItem[]? Exclude { get; set; }

    /// <summary>The <c>WeftMergeAnyway</c> items.</summary>
    public ITaskItem[]? Anyway { get; set; }

    /// <summary>The project file, unless the host is xbuild.</summary>
    public ITaskItem? Project { get; set; }

    /// <summary>The <c>WeftInternalize</c> property.</summary>
    public string? Internalize { get; set; }

    /// <summary>The JSON of the request's <c>merge</c>.</summary>
    [Output]
    public string? Request { get; private set; }

    /// <summary>The files whose contents decide the result.</summary>
    [Output]
    public string[]? Inputs { get; private set; }

    private protected override void Run()
    {
        ILookup<bool, ITaskItem> assemblies = (Copied ?? [])
            .Where(file => HasExtension(file, ".dll", ".exe"))
            .ToLookup(file => file.GetMetadata("DestinationSubDirectory").Length == 0);
        string[] candidates = FullPaths([.. assemblies[true]]);
        string[] beside = FullPaths([.. assemblies[false]]);
        string[] configuration = FullPaths([.. (Content ?? []).Where(IsConfiguration)]);
        bool keepsPublic = !string.IsNullOrWhiteSpace(Internalize) && Prepare.Flag("WeftInternalize", Internalize) == Json.Flag(false);

        using ItemWildcards? wildcards = Project is null ? null : new ItemWildcards(BuildEngine, FullPath(Project));
        string Patterns(string itemType, ITaskItem[]? items) =>
            Texts(wildcards?.Of(itemType, items) ?? (items ?? []).Select(item => item.ItemSpec));

        Inputs = [.. candidates, .. candidates.Select(file => Path.ChangeExtension(file, ".pdb")), .. beside, .. configuration];
        Request = Json.Object(
            Json.Member("candidates", Texts(candidates)),
            Json.Member("beside", Texts(beside)),
            Json.Member("configuration", Texts(configuration)),
            Json.Member("exclude", Patterns("WeftMergeExclude", Exclude)),
            Json.Member("anyway", Patterns("WeftMergeAnyway", Anyway)),
            Json.Member("keepPublic", Json.Flag(keepsPublic)),
            Json.Member("list", Json.Text(MergeList.PathFor(FullPath(StatePrefix)))));
    }

    private static bool IsConfiguration(ITaskItem file) =>
        HasExtension(file, ".config", ".json", ".xaml")
        && (file.GetMetadata("CopyToOutputDirectory") is not ("" or "Never")
            || file.GetMetadata("Filename").ToUpperInvariant() is "APP" or "WEB");

    private static bool HasExtension(ITaskItem file, params string[] extensions) =>
        extensions.Contains(Path.GetExtension(file.ItemSpec), StringComparer.OrdinalIgnoreCase);

    private static string Texts(IEnumerable<string> texts) => Json.Array([.. texts.Select(Json.Text)]);
}
