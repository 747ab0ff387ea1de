using System.Security.Cryptography;
using System.Text;

namespace Weft.Tasks;

/// <summary>
/// The file that vouches for a finished assembly, its PDB and its reference assembly. It holds their hashes, so it
/// vouches for nothing that a failed or killed build left behind, and survives a copy of obj/ that resets file times.
/// </summary>
/// <remarks>
/// A <see cref="Turn"/> keeps other builds away, but not a compiler that has outlived its killed build. So the stamp
/// also says how it is known that the hashed bytes are not a compiler's.
/// </remarks>
internal sealed class Stamp(string file, string assembly, string[] companions)
{
    /// <summary>The assembly has the type that Weft adds.</summary>
    private const string Marked = "marked";

    /// <summary>Weft had no enhancer to apply.</summary>
    private const string Plain = "plain";

    /// <summary>A later rewriter has renamed that type, or a compiler has replaced the file.</summary>
    private const string Doubtful = "doubtful";

    private static readonly byte[] MarkerType = Encoding.UTF8.GetBytes("<Weft>Applied");

    public bool MatchesAssembly => Read() is Contents stamp && stamp.AssemblyHash == HashFile(assembly);

    /// <summary>Null if a build can go on with the files as they are.</summary>
    public string? WhyNotReusable() =>
        Read() is not Contents stamp || !Matches(stamp) ? "the last enhancement did not finish, or its files have changed since"
        : stamp.Evidence is not (Marked or Plain) ? "Weft's work could not be recognised in it at the end of the last build"
        : stamp.Map.Length > 0 && !File.Exists(stamp.Map) ? "its rename map is gone"
        : null;

    public void Delete() => File.Delete(file);

    /// <param name="map">The rename map, if there is one: only a new enhancement can bring it back.</param>
    /// <param name="compiled">The time that the assembly had before Weft read it.</param>
    public void Write(string map, DateTime compiled)
    {
        byte[] bytes = File.ReadAllBytes(assembly);
        Write(bytes, mayBePlain: File.GetLastWriteTimeUtc(assembly) == compiled, File.Exists(map) ? map : "");
    }

    /// <summary>Accepts the work of rewriters that ran after Weft.</summary>
    public void Renew()
    {
        if (Read() is Contents stamp && File.Exists(assembly) && !Matches(stamp))
        {
            Write(File.ReadAllBytes(assembly), mayBePlain: stamp.Evidence == Plain, stamp.Map);
        }
    }

    private void Write(byte[] bytes, bool mayBePlain, string map)
    {
        string evidence = HasMarker(bytes) ? Marked : mayBePlain ? Plain : Doubtful;
        using var stream = new MemoryStream(bytes);
        File.WriteAllLines(file, [Hash(stream), HashCompanions(), evidence, map]);
    }

    private Contents? Read()
    {
        string[] lines = File.Exists(file) ? File.ReadAllLines(file) : [];
        return lines.Length == 4 ? new Contents(lines) : null;
    }

    private bool Matches(Contents stamp) => stamp.AssemblyHash == HashFile(assembly) && stamp.CompanionHashes == HashCompanions();

    private string HashCompanions() => string.Join(" ", Array.ConvertAll(companions, HashFile));

    private static string HashFile(string path)
    {
        if (!File.Exists(path))
        {
            return "none";
        }

        using var stream = new FileStream(path, FileMode.Open, FileAccess.Read, FileShare.ReadWrite, 65536);
        return Hash(stream);
    }

    private static string Hash(Stream stream)
    {
        using var algorithm = SHA256.Create();
        return Convert.ToBase64String(algorithm.ComputeHash(stream));
    }

    private static bool HasMarker(byte[] bytes)
    {
        for (int start = -1; (start = Array.IndexOf(bytes, MarkerType[0], start + 1)) >= 0;)
        {
            int same = 1;
            while (same < MarkerType.Length && start + same < bytes.Length && bytes[start + same] == MarkerType[same])
            {
                same++;
            }

            if (same == MarkerType.Length)
            {
                return true;
            }
        }

        return false;
    }

    private sealed class Contents(string[] lines)
    {
        public string AssemblyHash => lines[0];

        public string CompanionHashes => lines[1];

        public string Evidence => lines[2];

        public string Map => lines[3];
    }
}
