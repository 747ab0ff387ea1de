using Microsoft.Build.Framework;

namespace Weft.Tasks;

/// <summary>After the compiler: enhances its output in place, unless the stamp shows that this is done.</summary>
public sealed class Enhance : ReportingTask
{
    /// <summary>The PDB, if it is not beside the assembly.</summary>
    public ITaskItem? Symbols { get; set; }

    /// <summary>The reference assembly that the compiler wrote.</summary>
    public ITaskItem? ReferenceAssembly { get; set; }

    /// <summary>The assemblies that the compiler was given.</summary>
    public ITaskItem[]? References { get; set; }

    /// <summary>Where an obfuscated build writes its rename map.</summary>
    public ITaskItem? ObfuscationMap { get; set; }

    /// <summary>The <c>WeftEnhancer</c> items.</summary>
    public ITaskItem[]? Enhancers { get; set; }

    /// <summary>The <c>Configuration</c> property.</summary>
    public string? Configuration { get; set; }

    /// <summary>The constants for conditional compilation, as the compiler was given them.</summary>
    public string? DefineConstants { get; set; }

    /// <summary>The <c>WeftPatch</c> items.</summary>
    public ITaskItem[]? Patches { get; set; }

    /// <summary>The <c>WeftAspect</c> items.</summary>
    public ITaskItem[]? Aspects { get; set; }

    /// <summary>The persistence mapping, which Weft may create or change. Its <c>Framework</c> is set if several share it.</summary>
    public ITaskItem? Mapping { get; set; }

    /// <summary>The <c>KeyOriginatorFile</c> property.</summary>
    public ITaskItem? KeyFile { get; set; }

    /// <summary>The <c>KeyContainerName</c> property.</summary>
    public string? KeyContainerName { get; set; }

    /// <summary>The <c>DelaySign</c> property.</summary>
    public bool DelaySign { get; set; }

    /// <summary>The <c>PublicSign</c> property.</summary>
    public bool PublicSign { get; set; }

    /// <summary>The <c>WeftTraceInclude</c> property.</summary>
    public string? TraceInclude { get; set; }

    /// <summary>The <c>WeftTraceExclude</c> property.</summary>
    public string? TraceExclude { get; set; }

    /// <summary>Whether the build has other projects or frameworks, which a setting from <c>-p:</c> may be meant for.</summary>
    public bool IsOneOfSeveral { get; set; }

    /// <summary>What to add to the one line that Weft prints.</summary>
    public string? Remark { get; set; }

    private protected override void Run()
    {
        ItemMetadata.CheckAspects(Aspects, DiagnosticLog);
        ItemMetadata.CheckFiles("WeftPatch", Patches, DiagnosticLog);
        ItemMetadata.CheckFiles("WeftEnhancer", Enhancers, DiagnosticLog);

        BuildState state = State;
        if (state.Stamp.MatchesAssembly)
        {
            Log.LogMessage(MessageImportance.Low, "Weft: {0} is up to date.", AssemblyPath);
            return;
        }

        state.Stamp.Delete();
        DateTime compiled = File.GetLastWriteTimeUtc(AssemblyPath);
        string request = Request(state.RequestMembers);
        File.WriteAllText(state.RequestFile, request);

        NativeApi api = NativeApi.Load(FullPath(NativeFolder));
        using var session = new Session(api, request);
        EnhancerFiles.Clear();
        if (Enhancers is { Length: > 0 })
        {
            var custom = new CustomEnhancers(api, session, Path.GetDirectoryName(FullPath(NativeFolder)), FullPath(StatePrefix), Facts());
            new EnhancerWatchdog(this, custom).Run(FullPaths(Enhancers));
        }

        session.Finish();

        // Elsewhere there are no key containers, and committing says so.
        while (HostPlatform.IsWindows && session.NextDigest() is Digest digest)
        {
            session.Sign(KeyContainer.Sign(digest));
        }

        Report report = session.Commit();
        LogDiagnostics(report);
        if (report.Succeeded && File.Exists(FullPath(Assets)))
        {
            CheckConsumers(isBuild: true);
        }

        if (report.Succeeded && !Log.HasLoggedErrors)
        {
            if (FullPath(Mapping) is string mapping)
            {
                state.AcceptInput(mapping);
            }

            state.Stamp.Write(FullPath(ObfuscationMap), compiled);
            bool isNews = report.Written || !string.IsNullOrEmpty(Remark);
            string line = $"Weft: {report.Summary} {Remark}".Trim();
            Log.LogMessage(isNews ? MessageImportance.High : MessageImportance.Low, "{0}", line);
        }
    }

    private Dictionary<string, string[]> Facts() => new()
    {
        [ProjectFacts.Folder] = [Path.GetDirectoryName(FullPath(Project))],
        [ProjectFacts.Configuration] = [Configuration ?? ""],
        [ProjectFacts.TargetFramework] = [Framework ?? ""],
        [ProjectFacts.Constants] = ProjectFacts.NamesOfConstants(DefineConstants),
        [ProjectFacts.References] = [.. (References ?? []).Select(FullPath)],
    };

    private void LogDiagnostics(Report report)
    {
        DiagnosticLog log = DiagnosticLog;
        var globalSettings = new GlobalSettings(BuildEngine) { TraceInclude = TraceInclude, TraceExclude = TraceExclude };
        foreach (Diagnostic diagnostic in report.Diagnostics)
        {
            if (IsOneOfSeveral && globalSettings.Explains(diagnostic))
            {
                Log.LogMessage(MessageImportance.Normal, "Weft: {0}: {1}", Path.GetFileName(AssemblyPath), diagnostic.Message);
                continue;
            }

            log.Write(diagnostic);
            if (diagnostic is { Code: Codes.PatchReadFile, File: string file })
            {
                EnhancerFiles.Record(file);
            }
        }
    }

    private string Request(string settings)
    {
        string[] references = Array.ConvertAll(References ?? [], reference => Json.Text(FullPath(reference)));
        return Json.Object(
            Json.Member("version", "1"),
            Json.Member("baseDirectory", Json.Text(Path.GetDirectoryName(FullPath(Project)))),
            Json.Member("input", Json.Text(AssemblyPath)),
            Json.Member("pdb", Json.Text(FullPath(Symbols))),
            Json.Member("referenceAssembly", Json.Text(FullPath(ReferenceAssembly))),
            Json.Member("mapping", Json.Text(FullPath(Mapping))),
            Json.Member("mappingFramework", Json.Text(Mapping?.GetMetadata("Framework"))),
            settings,
            Json.Member("signing", Json.Object(
                Json.Member("keyFile", Json.Text(FullPath(KeyFile))),
                Json.Member("keyContainer", Json.Text(KeyContainerName)),
                Json.Member("delaySign", Json.Flag(DelaySign)),
                Json.Member("publicSign", Json.Flag(PublicSign)))),
            // A rewriter that ran earlier would take a newer file for new compiler output, and rewrite it again.
            Json.Member("keepTimestamps", Json.Flag(true)),
            Json.Member("explicitReferencesOnly", Json.Flag(true)),
            Json.Member("references", Json.Array(references)));
    }
}
