namespace Weft.Tasks;

/// <summary>
/// The inputs that only a run reveals, each with its time: the assemblies that custom enhancers were loaded from, the
/// files that they read, and those that patches name.
/// </summary>
internal sealed class EnhancerFiles(string statePrefix)
{
    private readonly string list = statePrefix + ".enhancers";
    private readonly HashSet<string> recorded = [];

    public IEnumerable<string> Paths => Lines.Select(PathIn);

    public bool HaveChanged => Array.Exists(Lines, line => line != Describe(PathIn(line)));

    private string[] Lines => File.Exists(list) ? File.ReadAllLines(list) : [];

    public void Clear() => File.Delete(list);

    /// <summary>An enhancer may read one file many times, and on several threads.</summary>
    public void Record(string path)
    {
        lock (recorded)
        {
            if (recorded.Add(path))
            {
                File.AppendAllLines(list, [Describe(path)]);
            }
        }
    }

    private static string PathIn(string line) => line.Substring(line.IndexOf(' ') + 1);

    private static string Describe(string path) => $"{File.GetLastWriteTimeUtc(path).Ticks} {path}";
}
