using Microsoft.Build.Framework;
using Microsoft.Build.Utilities;

namespace Weft.Tasks;

/// <summary>A step of the hook. The tasks are private to the targets of the same package version.</summary>
public abstract class WeftTask : Task, ICancelableTask
{
    internal static readonly TimeSpan PollingInterval = TimeSpan.FromMilliseconds(50);

    private volatile bool isCancelled;

    /// <summary>The compiler's output.</summary>
    [Required]
    public ITaskItem? Assembly { get; set; }

    /// <summary>The path that the names of Weft's files in obj/ start with.</summary>
    [Required]
    public ITaskItem? StatePrefix { get; set; }

    /// <summary>The PDB and the reference assembly, whether or not the compiler writes them.</summary>
    public ITaskItem[]? Companions { get; set; }

    internal string AssemblyPath => FullPath(Assembly);

    internal bool IsCancelled => isCancelled;

    private protected EnhancerFiles EnhancerFiles => new(FullPath(StatePrefix));

    private protected BuildState State => new(AssemblyPath, FullPaths(Companions), FullPath(StatePrefix));

    /// <inheritdoc/>
    public void Cancel() => isCancelled = true;

    /// <inheritdoc/>
    public sealed override bool Execute()
    {
        try
        {
            Run();
        }
        catch (WeftException failure)
        {
            LogError(failure.Code, failure.Message);
        }
        catch (Exception failure) when (failure is IOException or UnauthorizedAccessException)
        {
            const string Cure = "Close the program that uses the file, or correct its permissions, and build again.";
            LogError(Codes.FileNotAccessible, $"{failure.Message} {Cure}");
        }

        return !Log.HasLoggedErrors;
    }

    private protected abstract void Run();

    /// <summary>The item's absolute path, or empty text if the project does not set it.</summary>
    private protected static string FullPath(ITaskItem? item) => item is null ? "" : Path.GetFullPath(item.ItemSpec);

    /// <summary>The absolute path of each item, once.</summary>
    private protected static string[] FullPaths(ITaskItem[]? items) => [.. (items ?? []).Select(FullPath).Distinct()];

    internal void LogError(string code, string message) =>
        Log.LogError(null, code, null, AssemblyPath, 0, 0, 0, 0, "{0}", message);
}
