namespace Weft.Tasks;

/// <summary>Refuses a place for the rename map where a map would be lost, or given away.</summary>
internal static class RenameMapPath
{
    /// <summary>The targets keep every file with this ending out of a project's content.</summary>
    private const string Ending = ".weft-map.json";

    /// <param name="map">The map's absolute path.</param>
    /// <param name="framework">What the path must hold to differ from those of other frameworks; empty if there are none.</param>
    /// <param name="webProject">The absolute path of a project that publishes the .json files in its folder, or empty.</param>
    public static void Check(string map, string? framework, string webProject)
    {
        if (map.IndexOf(framework ?? "", StringComparison.OrdinalIgnoreCase) < 0)
        {
            throw new WeftException(
                Codes.UnsafeMapPath,
                $"The project's target frameworks would overwrite each other's rename map, '{map}'. "
                + "Put $(TargetFramework) into WeftObfuscationMap.");
        }

        bool isAmongContent = webProject.Length > 0
            && map.StartsWith(Path.GetDirectoryName(webProject) + Path.DirectorySeparatorChar, StringComparison.Ordinal);
        if (isAmongContent && !map.EndsWith(Ending, StringComparison.Ordinal))
        {
            throw new WeftException(
                Codes.UnsafeMapPath,
                $"This project publishes the .json files in its folder, so '{map}' would be given away once the map has another name. "
                + $"Let WeftObfuscationMap end in {Ending}, or move it out of the project's folder.");
        }
    }
}
