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

    public bool HasStamp => File.Exists(StampFile);

    public bool IsFinished => HasStamp && File.Exists(assembly) && File.ReadAllText(StampFile) == HashAssembly();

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
            lines.Append(File.GetLastWriteTimeUtc(path).Ticks).Append(' ').Append(path).Append('\n');
        }

        string settings = lines.ToString();
        string? reason =
            !File.Exists(SettingsFile) ? "it has not been enhanced yet"
            : File.ReadAllText(SettingsFile) != settings ? "Weft's settings or inputs changed"
            : !IsFinished ? "the last enhancement did not finish, or the file has changed since"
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

    public void DeleteStamp() => File.Delete(StampFile);

    public void WriteStamp()
    {
        string hash = HashAssembly();
        if (!HasStamp || File.ReadAllText(StampFile) != hash)
        {
            File.WriteAllText(StampFile, hash);
        }
    }

    private string HashAssembly()
    {
        using var algorithm = SHA256.Create();
        using var file = new FileStream(assembly, FileMode.Open, FileAccess.Read, FileShare.ReadWrite, 65536);
        return Convert.ToBase64String(algorithm.ComputeHash(file));
    }
}
