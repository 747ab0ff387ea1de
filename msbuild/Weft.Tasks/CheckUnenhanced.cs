using Microsoft.Build.Framework;

namespace Weft.Tasks;

/// <summary>After the compiler, in a project without Weft.Enhancer: warns if its attributes ask for work that nothing will do.</summary>
public sealed class CheckUnenhanced : ReportingTask
{
    /// <summary>The assemblies that the compiler was given.</summary>
    public ITaskItem[]? References { get; set; }

    private protected override void Run()
    {
        Check(
            api => api.CheckUnenhanced,
            Json.Member("explicitReferencesOnly", Json.Flag(true)),
            Json.Member("references", Json.Array(Array.ConvertAll(FullPaths(References), Json.Text))));

        // The check runs only after the compiler, and an error must come back until it is cured.
        if (Log.HasLoggedErrors)
        {
            File.Delete(AssemblyPath);
        }
    }
}
