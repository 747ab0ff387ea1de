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

    /// <summary>The <c>WeftEnhancer</c> items.</summary>
    public ITaskItem[]? Enhancers { get; set; }

    /// <summary>The <c>WeftPatch</c> items.</summary>
    public ITaskItem[]? Patches { get; set; }

    /// <summary>The <c>WeftAspect</c> items.</summary>
    public ITaskItem[]? Aspects { get; set; }

    /// <summary>The <c>WeftSettings</c> items.</summary>
    public ITaskItem[]? Settings { get; set; }

    /// <summary>The replacements for Fody's add-ins whose packages the project has.</summary>
    public ITaskItem[]? AddIns { get; set; }

    /// <summary>Fody's configuration, weakest first: files, and the project if it has the property.</summary>
    public ITaskItem[]? Weavers { get; set; }

    /// <summary>The <c>WeaverConfiguration</c> property.</summary>
    public string? WeaverConfiguration { get; set; }

    /// <summary>The <c>WeftDebugIL</c> property.</summary>
    public string? DebugIL { get; set; }

    /// <summary>The <c>WeftTrace</c> property.</summary>
    public string? Trace { get; set; }

    /// <summary>The <c>WeftTraceInclude</c> property.</summary>
    public string? TraceInclude { get; set; }

    /// <summary>The <c>WeftTraceExclude</c> property.</summary>
    public string? TraceExclude { get; set; }

    /// <summary>The <c>WeftTraceValues</c> property.</summary>
    public string? TraceValues { get; set; }

    /// <summary>What <see cref="DescribeMerge"/> gave, if the project merges.</summary>
    public string? Merge { get; set; }

    /// <summary>The <c>WeftObfuscate</c> property.</summary>
    public string? Obfuscate { get; set; }

    /// <summary>The <c>WeftIgnoreFriends</c> property.</summary>
    public string? IgnoreFriends { get; set; }

    /// <summary>Where an obfuscated build writes its rename map.</summary>
    public ITaskItem? ObfuscationMap { get; set; }

    /// <summary>The <c>TrimmerRootDescriptor</c> items, if the build is obfuscated.</summary>
    public ITaskItem[]? Descriptors { get; set; }

    /// <summary>The XML documentation that the compiler writes, if the build is obfuscated.</summary>
    public ITaskItem? Documentation { get; set; }

    /// <summary>The target framework, if the project has several and names the map's file itself.</summary>
    public string? FrameworkOfMap { get; set; }

    /// <summary>The project file, if its SDK publishes every .json file in its folder.</summary>
    public ITaskItem? WebProject { get; set; }

    /// <summary>The <c>WeftHotReload</c> property.</summary>
    public string? HotReload { get; set; }

    /// <summary>Where the hot reload generator learns what was enhanced, if the project can be edited while it runs.</summary>
    public ITaskItem? HotReloadPlan { get; set; }

    /// <summary>The assembly that repairs edited methods, if the project's runtime allows that.</summary>
    public ITaskItem? HotReloadAgent { get; set; }

    /// <summary>The <c>WeftVerify</c> property.</summary>
    public string? Verify { get; set; }

    /// <summary>The <c>WeftVerifyInput</c> property.</summary>
    public string? VerifyInput { get; set; }

    private bool RenamesAll => string.Equals(Obfuscate?.Trim(), "all", StringComparison.OrdinalIgnoreCase);

    private protected override void Run()
    {
        if (ObfuscationMap is not null)
        {
            RenameMapPath.Check(FullPath(ObfuscationMap), FrameworkOfMap, FullPath(WebProject));
        }

        var inputFiles = new List<string> { NativeApi.PathIn(FullPath(NativeFolder)) };
        foreach (ITaskItem input in Inputs ?? [])
        {
            inputFiles.Add(FullPath(input));
        }

        if (EnhancerFiles.HaveChanged)
        {
            State.Stamp.Delete();
        }

        if (State.DiscardUnlessCurrent(RequestMembers(), inputFiles) is string reason)
        {
            Log.LogMessage(MessageImportance.Low, "Weft: {0} must be compiled, because {1}.", AssemblyPath, reason);
        }
    }

    // The library checks the values, so that a build and the command line accept the same ones.
    private string RequestMembers() => Json.List(
        Json.Member("customEnhancers", Json.Array(Array.ConvertAll(FullPaths(Enhancers), Json.Text))),
        Json.Member("patches", Json.Array(Array.ConvertAll(FullPaths(Patches), Json.Text))),
        Json.Member("aspects", Json.Array(Array.ConvertAll(Aspects ?? [], Aspect))),
        Json.Member("settings", EnhancerSettings.ToJson(Settings)),
        Json.Member("enable", Json.Array(Array.ConvertAll(AddIns ?? [], addIn => Json.Text(addIn.ItemSpec)))),
        Json.Member("weavers", Json.Array(Array.ConvertAll(Weavers ?? [], WeaversSource))),
        Json.Member("debugIl", Flag("WeftDebugIL", DebugIL)),
        Json.Member("trace", Json.Object(
            Json.Member("sink", Json.Text(Trace)),
            Json.Member("include", Patterns(TraceInclude)),
            Json.Member("exclude", Patterns(TraceExclude)),
            Json.Member("values", FlagOrNull("WeftTraceValues", TraceValues)))),
        Json.Member("merge", string.IsNullOrEmpty(Merge) ? Json.Object() : Merge!),
        Json.Member("obfuscation", Json.Object(
            Json.Member("enabled", RenamesAll ? Json.Flag(true) : Flag("WeftObfuscate", Obfuscate, "true, all and false")),
            Json.Member("all", Json.Flag(RenamesAll)),
            Json.Member("descriptors", Json.Array(Array.ConvertAll(FullPaths(Descriptors), Json.Text))),
            Json.Member("documentation", Json.Text(FullPath(Documentation))),
            Json.Member("ignoreFriends", FlagOrNull("WeftIgnoreFriends", IgnoreFriends)),
            Json.Member("map", Json.Text(FullPath(ObfuscationMap))))),
        Json.Member("hotReload", Json.Object(
            Json.Member("mode", Json.Text(HotReload)),
            Json.Member("plan", Json.Text(FullPath(HotReloadPlan))),
            Json.Member("agent", Json.Text(FullPath(HotReloadAgent))))),
        Json.Member("verify", Json.Text(Verify)),
        Json.Member("verifyInput", Flag("WeftVerifyInput", VerifyInput)));

    private static string Aspect(ITaskItem item) => Json.Object(
        Json.Member("type", Json.Text(item.ItemSpec)),
        Json.Member("methods", Json.Text(item.GetMetadata("Methods"))),
        Json.Member("members", Json.Text(item.GetMetadata("Members"))),
        Json.Member("withAttribute", Json.Text(item.GetMetadata("WithAttribute"))),
        Json.Member("derivedFrom", Json.Text(item.GetMetadata("DerivedFrom"))),
        Json.Member("returning", Json.Text(item.GetMetadata("Returning"))));

    private string WeaversSource(ITaskItem item) => Json.Object(
        Json.Member("file", Json.Text(FullPath(item))),
        Json.Member("text", Json.Text(item.GetMetadata("IsProperty") == "true" ? WeaverConfiguration : null)),
        Json.Member("exclusive", Json.Flag(item.GetMetadata("IsExclusive") == "true")));

    // A WeftSettings item can set what the property leaves open.
    private static string FlagOrNull(string property, string? value) =>
        string.IsNullOrWhiteSpace(value) ? "null" : Flag(property, value);

    // MSBuild's own conversion would also take "on" and "!no", and its error would not name the property.
    internal static string Flag(string property, string? value, string valid = "true and false") => value?.Trim().ToLowerInvariant() switch
    {
        "true" => Json.Flag(true),
        "false" or "" or null => Json.Flag(false),
        _ => throw new WeftException(
            Codes.NeitherTrueNorFalse,
            $"{property} is '{value.Trim()}'. The valid values are {valid}."),
    };

    private static string Patterns(string? property) =>
        string.IsNullOrWhiteSpace(property) ? Json.Array() : Json.Array(Json.Text(property));
}
