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
