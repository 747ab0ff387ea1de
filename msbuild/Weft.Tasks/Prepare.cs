using Microsoft.Build.Framework;

namespace Weft.Tasks;

/// <summary>Before the compiler: records Weft's settings, and has the project compiled again if they changed.</summary>
public sealed class Prepare : WeftTask
{
    /// <summary>The package's tasks/native folder.</summary>
    [Required]
    public ITaskItem? NativeFolder { get; set; }

    /// <summary>Files besides the assembly whose contents decide the result.</summary>
    public ITaskItem[]? Inputs { get; set; }

    /// <summary>The <c>WeftTrace</c> property.</summary>
    public string? Trace { get; set; }

    /// <summary>The <c>WeftTraceInclude</c> property.</summary>
    public string? TraceInclude { get; set; }

    /// <summary>The <c>WeftTraceExclude</c> property.</summary>
    public string? TraceExclude { get; set; }

    /// <summary>The <c>WeftVerify</c> property.</summary>
    public string? Verify { get; set; }

    private protected override void Run()
    {
        var inputFiles = new List<string> { NativeApi.PathIn(FullPath(NativeFolder)) };
        foreach (ITaskItem input in Inputs ?? [])
        {
            inputFiles.Add(FullPath(input));
        }

        if (State.DiscardUnlessCurrent(RequestMembers(), inputFiles) is string reason)
        {
            Log.LogMessage(MessageImportance.Low, "Weft: {0} must be compiled, because {1}.", AssemblyPath, reason);
        }
    }

    // The library checks the values, so that a build and the command line accept the same ones.
    private string RequestMembers() => Json.List(
        Json.Member("trace", Json.Object(
            Json.Member("sink", Json.Text(Trace)),
            Json.Member("include", Patterns(TraceInclude)),
            Json.Member("exclude", Patterns(TraceExclude)))),
        Json.Member("verify", Json.Text(Verify)));

    private static string Patterns(string? property) =>
        string.IsNullOrWhiteSpace(property) ? Json.Array() : Json.Array(Json.Text(property));
}
