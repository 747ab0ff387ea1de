using System.Text.RegularExpressions;

namespace Weft.Tasks;

/// <summary>
/// The keys of what the task tells custom enhancers of their project. It goes as a dictionary of strings, since no type
/// of Weft's can cross into their application domain.
/// </summary>
internal static class ProjectFacts
{
    public const string Folder = nameof(Folder);
    public const string Configuration = nameof(Configuration);
    public const string TargetFramework = nameof(TargetFramework);
    public const string Constants = nameof(Constants);
    public const string References = nameof(References);

    /// <summary>C# and F# write <c>A;B</c>, and Visual Basic <c>A=-1,B="x,y",C=0</c>, where a zero is false.</summary>
    public static string[] NamesOfConstants(string? property) => [.. Regex
        .Matches(property ?? "", """([^;,=\s]+)(?:\s*=\s*("[^"]*"|[^;,]*))?""")
        .Cast<Match>()
        .Where(constant => constant.Groups[2].Value.Trim().ToLowerInvariant() is not ("0" or "false"))
        .Select(constant => constant.Groups[1].Value)
        .Distinct()];
}
