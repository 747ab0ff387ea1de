namespace Weft.Tasks;

/// <summary>The values of <c>WeftSeverity</c>.</summary>
internal enum Severity
{
    Detail,
    Info,
    Warning,
    Error,
}

/// <summary>A managed copy of a <c>WeftReport</c>.</summary>
internal sealed class Report
{
    private Report(NativeApi api, IntPtr report, bool succeeded)
    {
        Succeeded = succeeded;
        Written = api.ReportWritten(report) != 0;
        Summary = NativeApi.ReadText(api.ReportSummary(report)) ?? "";
        Diagnostics = new Diagnostic[api.ReportDiagnosticCount(report)];
        for (int index = 0; index < Diagnostics.Length; index++)
        {
            api.ReportDiagnostic(report, index, out NativeApi.WeftDiagnostic diagnostic);
            Diagnostics[index] = new Diagnostic(diagnostic);
        }
    }

    public bool Succeeded { get; }

    public bool Written { get; }

    public string Summary { get; }

    public Diagnostic[] Diagnostics { get; }

    /// <summary>Copies the native report, and frees it.</summary>
    public static Report Take(NativeApi api, IntPtr report, uint status)
    {
        try
        {
            return new Report(api, report, status == NativeApi.Ok);
        }
        finally
        {
            api.ReportFree(report);
        }
    }
}

internal sealed class Diagnostic(NativeApi.WeftDiagnostic native)
{
    public string Code { get; } = NativeApi.ReadText(native.Code) ?? "";

    public string Message { get; } = NativeApi.ReadText(native.Message) ?? "";

    public string? File { get; } = NativeApi.ReadText(native.File);

    public int Line { get; } = native.Line;

    public int Column { get; } = native.Column;

    public Severity Severity { get; } = native.Severity;
}
