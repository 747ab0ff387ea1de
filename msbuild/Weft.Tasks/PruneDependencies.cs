using Microsoft.Build.Framework;

namespace Weft.Tasks;

/// <summary>Takes the merged assemblies out of a deps.json, or out of a copy of NuGet's project.assets.json.</summary>
public sealed class PruneDependencies : WeftTask
{
    /// <summary>The package's tasks/native folder.</summary>
    [Required]
    public ITaskItem? NativeFolder { get; set; }

    /// <summary>The deps.json, which is changed in place, or NuGet's file.</summary>
    [Required]
    public ITaskItem? Input { get; set; }

    /// <summary>Where the copy of NuGet's file goes.</summary>
    public ITaskItem? Copy { get; set; }

    /// <summary>The list of each merge, with its <c>Framework</c> and <c>Moniker</c>.</summary>
    [Required]
    public ITaskItem[]? Lists { get; set; }

    private protected override void Run()
    {
        string request = Json.Object(
            Json.Member("version", "1"),
            Json.Member("input", Json.Text(FullPath(Input))),
            Json.Member("output", Json.Text(FullPath(Copy))),
            Json.Member("merges", Json.Array(Array.ConvertAll(Lists ?? [], Merge))));
        NativeApi api = NativeApi.Load(FullPath(NativeFolder));
        uint status = api.PruneDependencies(NativeApi.ToText(request), out IntPtr report);
        Array.ForEach(Report.Take(api, report, status).Diagnostics, new DiagnosticLog(Log, FullPath(Input)).Write);
    }

    private static string Merge(ITaskItem list) => Json.Object(
        Json.Member("list", Json.Text(FullPath(list))),
        Json.Member("framework", Json.Text(list.GetMetadata("Framework"))),
        Json.Member("moniker", Json.Text(list.GetMetadata("Moniker"))));
}
