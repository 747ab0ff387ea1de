namespace Weft.Tasks;

/// <summary>
/// The inputs that only a run reveals, each with its time: the assemblies that custom enhancers were loaded from, and
/// the files that patches name.
/// </summary>
internal sealed class EnhancerFiles(string statePrefix)
{
    private readonly string list = statePrefix + ".enhancers";

    public bool HaveChanged => File.Exists(list)
        && Array.Exists(File.ReadAllLines(list), line => line != Describe(line.Substring(line.IndexOf(' ') + 1)));

    public void Clear() => File.Delete(list);

    public void Record(string path) => File.AppendAllLines(list, [Describe(path)]);

    private static string Describe(string path) => $"{File.GetLastWriteTimeUtc(path).Ticks} {path}";
}
