using Microsoft.Build.Framework;

namespace Weft.Tasks;

/// <summary>Turns the <c>WeftSettings</c> items into the request's <c>settings</c>. The library checks names and values.</summary>
internal static class EnhancerSettings
{
    private static readonly string[] ForTheIde = ["Visible", "InProject"];

    /// <summary>The build must know of the files behind these, so each has a property or an item of its own.</summary>
    private static readonly Dictionary<string, string> SetElsewhere = new(StringComparer.OrdinalIgnoreCase)
    {
        ["Patch.Files"] = "WeftPatch items",
        ["Persistence.Mapping"] = "the property WeftMapping",
        ["Persistence.Framework"] = "the property TargetFrameworks",
        ["Obfuscation.Enabled"] = "the property WeftObfuscate",
        ["Obfuscation.All"] = "the property WeftObfuscate",
        ["Obfuscation.Descriptors"] = "a TrimmerRootDescriptor item",
        ["Obfuscation.Documentation"] = "the property DocumentationFile",
        ["Obfuscation.Map"] = "the property WeftObfuscationMap",
    };

    /// <summary>Of several items for one enhancer, the last that has a setting decides it.</summary>
    public static string ToJson(ITaskItem[]? items) => Json.Object([
        .. (items ?? [])
            .GroupBy(item => item.ItemSpec.Trim(), StringComparer.OrdinalIgnoreCase)
            .Select(enhancer => Json.Member(enhancer.Key, Merge(enhancer)))]);

    private static string Merge(IGrouping<string, ITaskItem> enhancer)
    {
        var settings = new SortedDictionary<string, string>(StringComparer.OrdinalIgnoreCase);
        foreach (ITaskItem item in enhancer)
        {
            foreach (string name in ItemMetadata.WrittenByUser(item).Except(ForTheIde, StringComparer.OrdinalIgnoreCase))
            {
                if (SetElsewhere.TryGetValue($"{enhancer.Key}.{name}", out string place))
                {
                    throw new WeftException(
                        Codes.SettingHasItsOwnPlace,
                        $"A WeftSettings item cannot set {enhancer.Key}.{name}. Use {place}.");
                }

                settings[name] = item.GetMetadata(name);
            }
        }

        return Json.Object([.. settings.Select(setting => Json.Member(setting.Key, Json.Text(setting.Value)))]);
    }
}
