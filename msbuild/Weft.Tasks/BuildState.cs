using System.Globalization;
using System.Text;

namespace Weft.Tasks;

/// <summary>What Weft remembers in obj/ between builds. Only the build whose <see cref="Turn"/> it is changes it.</summary>
/// <param name="assembly">The compiler's output.</param>
/// <param name="companions">The PDB and the reference assembly.</param>
/// <param name="prefix">What the names of Weft's files start with.</param>
internal sealed class BuildState(string assembly, string[] companions, string prefix)
{
    public string RequestFile => prefix + ".request.json";

    public Stamp Stamp { get; } = new(prefix + ".stamp", assembly, companions);

    /// <summary>The members of the request that come from Weft's own properties and items.</summary>
    public string RequestMembers => File.ReadAllLines(SettingsFile)[0];

    /// <summary>Tells one compilation from another, since Weft keeps the time of the assembly.</summary>
    public string CompileTime => File.GetLastWriteTimeUtc(assembly).Ticks.ToString(CultureInfo.InvariantCulture);

    private string SettingsFile => prefix + ".settings";

    private string PublishFile => prefix + ".publishing";

    /// <summary>
    /// Deletes the assembly, which makes the compiler run, unless it was finished with these same settings and inputs.
    /// So Weft, and any other rewriter, only ever sees fresh compiler output.
    /// </summary>
    /// <returns>Why the assembly was deleted, or null if it is up to date.</returns>
    public string? DiscardUnlessCurrent(string requestMembers, List<string> inputFiles)
    {
        var lines = new StringBuilder(requestMembers).Append('\n');
        foreach (string path in inputFiles)
        {
            lines.Append(InputLine(path)).Append('\n');
        }

        // A published copy of the compiler's output has the time of the enhanced file, so only a newer file replaces it.
        bool overlappedPublish = File.Exists(PublishFile) && File.ReadAllText(PublishFile) != CompileTime;
        string settings = lines.ToString();
        string? reason =
            !File.Exists(SettingsFile) ? "it has not been enhanced yet"
            : File.ReadAllText(SettingsFile) != settings ? "Weft's settings or inputs changed"
            : overlappedPublish ? "it changed after a publish began that did not finish"
            : Stamp.WhyNotReusable();
        if (reason is not null)
        {
            Stamp.Delete();
            File.Delete(assembly);
            File.WriteAllText(SettingsFile, settings);
        }

        if (overlappedPublish)
        {
            ForgetPublish();
        }

        return reason;
    }

    /// <summary>Notes the time of an input that Weft itself may have written, so that the next build is a no-op.</summary>
    public void AcceptInput(string path)
    {
        IEnumerable<string> lines = File.ReadAllLines(SettingsFile)
            .Select(line => line.Substring(line.IndexOf(' ') + 1) == path ? InputLine(path) : line);
        File.WriteAllText(SettingsFile, string.Join("\n", lines) + "\n");
    }

    public void NotePublish() => File.WriteAllText(PublishFile, CompileTime);

    public void ForgetPublish() => File.Delete(PublishFile);

    private static string InputLine(string path) => $"{File.GetLastWriteTimeUtc(path).Ticks} {path}";
}
