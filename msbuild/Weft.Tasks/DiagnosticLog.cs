using Microsoft.Build.Framework;
using Microsoft.Build.Utilities;

namespace Weft.Tasks;

/// <summary>
/// Logs diagnostics by the rules of the compiler's own warnings. MSBuild leaves <c>TreatWarningsAsErrors</c> to each
/// task, and ignores the other properties once a project sets their <c>MSBuildWarnings…</c> counterparts.
/// </summary>
internal sealed class DiagnosticLog(TaskLoggingHelper log, string project)
{
    private static readonly char[] Separators = [';', ',', ' ', '\t', '\r', '\n'];

    public string? NoWarn { get; set; }

    public bool TreatWarningsAsErrors { get; set; }

    public string? WarningsAsErrors { get; set; }

    public string? WarningsNotAsErrors { get; set; }

    public void Write(Diagnostic diagnostic) =>
        Write(diagnostic.Severity, diagnostic.Code, (diagnostic.File, diagnostic.Line, diagnostic.Column), diagnostic.Message);

    public void Warn(string code, string? file, string message) => Write(Severity.Warning, code, (file, 0, 0), message);

    private void Write(Severity severity, string code, (string? File, int Line, int Column) place, string message)
    {
        string? file = string.IsNullOrEmpty(place.File) ? project : place.File;
        switch (severity == Severity.Warning ? SeverityOfWarning(code) : severity)
        {
            case Severity.Error:
                log.LogError(null, code, null, file, place.Line, place.Column, 0, 0, "{0}", message);
                break;
            case Severity.Warning:
                log.LogWarning(null, code, null, file, place.Line, place.Column, 0, 0, "{0}", message);
                break;
            default:
                log.LogMessage(MessageImportance.Low, "{0}: {1}: {2}", file, code, message);
                break;
        }
    }

    private Severity SeverityOfWarning(string code) =>
        Lists(NoWarn, code) ? Severity.Detail
        : Lists(WarningsNotAsErrors, code) ? Severity.Warning
        : TreatWarningsAsErrors || Lists(WarningsAsErrors, code) ? Severity.Error
        : Severity.Warning;

    private static bool Lists(string? codes, string code) =>
        codes is not null && codes.Split(Separators).Contains(code, StringComparer.OrdinalIgnoreCase);
}
