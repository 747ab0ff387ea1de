namespace Weft.Tasks;

/// <summary>
/// The files that custom enhancers were loaded from, each with its time. Only loading an enhancer shows which of the
/// assemblies beside it are its own.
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
