using Microsoft.Build.Framework;

namespace Weft.Tasks;

/// <summary>Before packing: warns if the package would leave its consumers without a part of Weft that they need.</summary>
public sealed class CheckPackage : ReportingTask
{
    /// <summary>NuGet's project.assets.json.</summary>
    [Required]
    public ITaskItem? Assets { get; set; }

    /// <summary>The <c>TargetFramework</c> property.</summary>
    public string? Framework { get; set; }

    /// <summary>The files that the project adds to the package itself.</summary>
    public ITaskItem[]? Bundled { get; set; }

    private protected override void Run()
    {
        string[] bundled = Array.ConvertAll(Bundled ?? [], file => Json.Text(file.GetMetadata("Filename")));
        Check(
            api => api.CheckPackage,
            Json.Member("project", Json.Text(FullPath(Project))),
            Json.Member("lastRequest", Json.Text(State.RequestFile)),
            Json.Member("assets", Json.Text(FullPath(Assets))),
            Json.Member("framework", Json.Text(Framework)),
            Json.Member("bundled", Json.Array(bundled)));
    }
}
