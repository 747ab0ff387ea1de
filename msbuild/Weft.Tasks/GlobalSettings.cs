using Microsoft.Build.Framework;

namespace Weft.Tasks;

/// <summary>The settings that came with <c>-p:</c>, which reaches every project of a build, whichever of them it is meant for.</summary>
internal sealed class GlobalSettings(IBuildEngine engine)
{
    private static readonly char[] PatternSeparators = [';', '|'];

    public string? TraceInclude { get; set; }

    public string? TraceExclude { get; set; }

    /// <summary>Whether the diagnostic only says that such a setting found nothing to do in this project.</summary>
    public bool Explains(Diagnostic diagnostic) => diagnostic.Code switch
    {
        Codes.UnusedTracePattern =>
            Names(diagnostic, "WeftTraceInclude", TraceInclude) || Names(diagnostic, "WeftTraceExclude", TraceExclude),
        Codes.ValuesWithoutTrace => IsGlobal("WeftTraceValues"),
        _ => false,
    };

    private bool Names(Diagnostic diagnostic, string property, string? patterns) =>
        IsGlobal(property)
        && Array.Exists((patterns ?? "").Split(PatternSeparators), pattern => diagnostic.Message.Contains($"'{pattern.Trim()}'"));

    private bool IsGlobal(string property) => PropertiesOf(engine)?.Keys.Contains(property, StringComparer.OrdinalIgnoreCase) == true;

    // By reflection, since hosts before MSBuild 16.5 lack IBuildEngine6.
    public static IReadOnlyDictionary<string, string>? PropertiesOf(IBuildEngine host) =>
        host.GetType().GetInterface("IBuildEngine6")?.GetMethod("GetGlobalProperties").Invoke(host, null) as IReadOnlyDictionary<string, string>;
}
