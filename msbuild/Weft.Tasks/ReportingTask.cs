using Microsoft.Build.Framework;

namespace Weft.Tasks;

/// <summary>A step that calls the native library, and logs what it says.</summary>
public abstract class ReportingTask : WeftTask
{
    /// <summary>The package's tasks/native folder.</summary>
    [Required]
    public ITaskItem? NativeFolder { get; set; }

    /// <summary>The project file.</summary>
    [Required]
    public ITaskItem? Project { get; set; }

    /// <summary>NuGet's project.assets.json, if the project is a library.</summary>
    public ITaskItem? Assets { get; set; }

    /// <summary>The <c>TargetFramework</c> property.</summary>
    public string? Framework { get; set; }

    /// <summary>The <c>NoWarn</c> property.</summary>
    public string? NoWarn { get; set; }

    /// <summary>The <c>TreatWarningsAsErrors</c> property.</summary>
    public bool TreatWarningsAsErrors { get; set; }

    /// <summary>The <c>WarningsAsErrors</c> property.</summary>
    public string? WarningsAsErrors { get; set; }

    /// <summary>The <c>WarningsNotAsErrors</c> property.</summary>
    public string? WarningsNotAsErrors { get; set; }

    private protected DiagnosticLog DiagnosticLog => new(Log, FullPath(Project))
    {
        NoWarn = NoWarn,
        TreatWarningsAsErrors = TreatWarningsAsErrors,
        WarningsAsErrors = WarningsAsErrors,
        WarningsNotAsErrors = WarningsNotAsErrors,
    };

    /// <summary>Warns if the project keeps back a part of Weft that its consumers need.</summary>
    /// <param name="isBuild">Whether they are projects that refer to it, and not the users of its package.</param>
    /// <param name="bundled">The files that the project adds to the package itself.</param>
    private protected void CheckConsumers(bool isBuild, ITaskItem[]? bundled = null) => Check(
        api => api.CheckPackage,
        Json.Member("project", Json.Text(FullPath(Project))),
        Json.Member("lastRequest", Json.Text(State.RequestFile)),
        Json.Member("assets", Json.Text(FullPath(Assets))),
        Json.Member("framework", Json.Text(Framework)),
        Json.Member("isBuild", Json.Flag(isBuild)),
        Json.Member("bundled", Json.Array(Array.ConvertAll(bundled ?? [], file => Json.Text(file.GetMetadata("Filename"))))));

    /// <summary>Has the library look at the assembly, and logs its findings.</summary>
    /// <param name="export">Chooses the check.</param>
    /// <param name="members">The request's members besides the version and the input.</param>
    private protected void Check(Func<NativeApi, NativeApi.Open> export, params string[] members)
    {
        string request = Json.Object([Json.Member("version", "1"), Json.Member("input", Json.Text(AssemblyPath)), .. members]);
        NativeApi api = NativeApi.Load(FullPath(NativeFolder));
        uint status = export(api)(NativeApi.ToText(request), out IntPtr report);
        foreach (Diagnostic diagnostic in Report.Take(api, report, status).Diagnostics)
        {
            // A file that cannot be checked, such as one that a protector has scrambled, may still be good.
            if (diagnostic.Severity == Severity.Error)
            {
                DiagnosticLog.Warn(diagnostic.Code, diagnostic.File, diagnostic.Message);
            }
            else
            {
                DiagnosticLog.Write(diagnostic);
            }
        }
    }
}
