using Weft.Tasks;

namespace Weft.Authoring;

/// <summary>What a build would have said.</summary>
public sealed class EnhancerTestResult
{
    private readonly string summary;

    internal EnhancerTestResult(Report report, string[] inputs)
    {
        (Succeeded, summary, Inputs) = (report.Succeeded, report.Summary, inputs);
        Diagnostics = [.. report.Diagnostics
            .Where(diagnostic => diagnostic.Severity >= Severity.Warning)
            .Select(diagnostic => new EnhancerDiagnostic(diagnostic))];
        Messages = [.. report.Diagnostics
            .Where(diagnostic => diagnostic.Severity == Severity.Info)
            .Select(diagnostic => $"{diagnostic.Code}: {diagnostic.Message}")];
    }

    /// <summary>Whether there was no error, and so the output was written.</summary>
    public bool Succeeded { get; }

    /// <summary>The errors and warnings of the enhancer and of Weft, in the order in which they arose.</summary>
    public IReadOnlyList<EnhancerDiagnostic> Diagnostics { get; }

    /// <summary>What <see cref="Definition.ReportMessage"/> and Weft have written to the log, each as <c>CODE: text</c>.</summary>
    public IReadOnlyList<string> Messages { get; }

    /// <summary>The full paths of the files that the enhancer has made inputs of the build.</summary>
    public IReadOnlyList<string> Inputs { get; }

    /// <summary>Each diagnostic and then a summary, as a message for a failed assertion.</summary>
    public override string ToString() =>
        string.Concat(Diagnostics.Select(diagnostic => diagnostic + Environment.NewLine)) + summary;
}
