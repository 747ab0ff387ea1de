using Microsoft.CodeAnalysis.Diagnostics;

namespace Weft.PropertyChanged.Generator;

/// <summary>What the package's targets have read from <c>PropertyChangedAnalyzerConfiguration</c>.</summary>
internal record struct Options(bool IsDisabled, string InvokerName)
{
    public static Options Read(AnalyzerConfigOptions build)
    {
        build.TryGetValue("build_property._WeftGeneratorDisabled", out string? disabled);
        build.TryGetValue("build_property._WeftGeneratorInvoker", out string? invoker);
        return new Options(disabled == bool.TrueString, invoker is { Length: > 0 } ? invoker : "OnPropertyChanged");
    }
}
