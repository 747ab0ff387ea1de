using System.Security.Cryptography;
using System.Text;

namespace Weft.Tasks;

/// <summary>
/// What Weft remembers in obj/ between builds. The stamp holds the hash of the finished assembly, so it vouches for
/// nothing that a failed or killed build left behind, and survives a copy of obj/ that resets file times.
/// </summary>
internal sealed class BuildState(string assembly, string prefix)
{
    public string RequestFile => prefix + ".request.json";

    private string SettingsFile => prefix + ".settings";

    private string StampFile => prefix + ".stamp";

    /// <summary>The members of the request that come from Weft's own properties and items.</summary>
    public string RequestMembers => File.ReadAllLines(SettingsFile)[0];

    public bool IsFinished => ReadStamp().FirstOrDefault() is string hash && File.Exists(assembly) && hash == HashAssembly();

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

        string settings = lines.ToString();
        string? reason =
            !File.Exists(SettingsFile) ? "it has not been enhanced yet"
            : File.ReadAllText(SettingsFile) != settings ? "Weft's settings or inputs changed"
            : !IsFinished ? "the last enhancement did not finish, or the file has changed since"
            : ReadStamp().ElementAtOrDefault(1) is string map && !File.Exists(map) ? "its rename map is gone"
            : null;
        if (reason is not null)
        {
            Directory.CreateDirectory(Path.GetDirectoryName(prefix));
            DeleteStamp();
            File.Delete(assembly);
            File.WriteAllText(SettingsFile, settings);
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

    public void DeleteStamp() => File.Delete(StampFile);

    /// <summary>Also notes the rename map, if there is one: only a new enhancement can bring it back.</summary>
    public void WriteStamp(string map) =>
        File.WriteAllText(StampFile, File.Exists(map) ? HashAssembly() + "\n" + map : HashAssembly());

    public void RenewStamp()
    {
        string[] stamp = ReadStamp();
        if (stamp.Length > 0 && !IsFinished)
        {
            WriteStamp(stamp.ElementAtOrDefault(1) ?? "");
        }
    }

    private string[] ReadStamp() => File.Exists(StampFile) ? File.ReadAllLines(StampFile) : [];

    private static string InputLine(string path) => $"{File.GetLastWriteTimeUtc(path).Ticks} {path}";

    private string HashAssembly()
    {
        using var algorithm = SHA256.Create();
        using var file = new FileStream(assembly, FileMode.Open, FileAccess.Read, FileShare.ReadWrite, 65536);
        return Convert.ToBase64String(algorithm.ComputeHash(file));
    }
}
