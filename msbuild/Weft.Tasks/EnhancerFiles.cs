namespace Weft.Tasks;

/// <summary>
/// The inputs that only a run reveals, each with its time: the assemblies that custom enhancers were loaded from, and
/// the files that patches name.
/// </summary>
internal sealed class EnhancerFiles(string statePrefix)
{
    private readonly string list = statePrefix + ".enhancers";

    public IEnumerable<string> Paths => Lines.Select(PathIn);

    public bool HaveChanged => Array.Exists(Lines, line => line != Describe(PathIn(line)));

    private string[] Lines => File.Exists(list) ? File.ReadAllLines(list) : [];

    public void Clear() => File.Delete(list);

    public void Record(string path) => File.AppendAllLines(list, [Describe(path)]);

    private static string PathIn(string line) => line.Substring(line.IndexOf(' ') + 1);

    private static string Describe(string path) => $"{File.GetLastWriteTimeUtc(path).Ticks} {path}";
}
