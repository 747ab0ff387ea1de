using Microsoft.Build.Framework;

namespace Weft.Tasks;

/// <summary>Finds metadata on Weft's items that would have no effect.</summary>
internal static class ItemMetadata
{
    /// <summary>What IDEs, the SDK and NuGet put on items of any kind.</summary>
    private static readonly string[] General =
    [
        "Visible", "InProject", "Link", "LinkBase", "DependentUpon", "SubType", "Generator", "LastGenOutput", "AutoGen",
        "DesignTime", "Pack", "PackagePath", "TargetPath", "CopyToOutputDirectory", "CopyToPublishDirectory",
        "ExcludeFromSingleFile",
    ];

    /// <summary>An item with one of these was made from a reference or by a task, and has all of its source's metadata.</summary>
    private static readonly string[] SignsOfDerivation = ["MSBuildSourceProjectFile", "OriginalItemSpec", "NuGetPackageId"];

    public static void CheckAspects(ITaskItem[]? items, DiagnosticLog log) => Check(
        "WeftAspect", items, ["Methods", "Members", "WithAttribute", "DerivedFrom", "Returning"], log,
        "It takes only Methods, Members, WithAttribute, DerivedFrom and Returning. To set the aspect's other properties, "
        + "apply it in the source, as in [assembly: Timed(Order = 1)].");

    public static void CheckFiles(string kind, ITaskItem[]? items, DiagnosticLog log) =>
        Check(kind, items, [], log, "It takes none: remove it.");

    /// <summary>
    /// By MSBuild's convention, a name with an underscore in front is some target's own. Mono's xbuild lists the defining
    /// project among the custom metadata.
    /// </summary>
    public static IEnumerable<string> WrittenByUser(ITaskItem item) => item.CloneCustomMetadata().Keys.Cast<string>()
        .Where(name => name[0] != '_' && name != "DefiningProjectFullPath");

    private static void Check(string kind, ITaskItem[]? items, string[] known, DiagnosticLog log, string cure)
    {
        foreach (ITaskItem item in items ?? [])
        {
            if (Array.Exists(SignsOfDerivation, name => !string.IsNullOrEmpty(item.GetMetadata(name))))
            {
                continue;
            }

            foreach (string name in WrittenByUser(item))
            {
                if (!known.Concat(General).Contains(name, StringComparer.OrdinalIgnoreCase))
                {
                    log.Warn(
                        Codes.UnknownMetadata,
                        item.GetMetadata("DefiningProjectFullPath"),
                        $"The {kind} item '{item.ItemSpec}' has the metadata {name}, which has no effect. {cure}");
                }
            }
        }
    }
}
