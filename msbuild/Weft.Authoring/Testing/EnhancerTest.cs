using Weft.Authoring.Hosting;
using Weft.Tasks;

namespace Weft.Authoring;

/// <summary>Runs an enhancer on a compiled assembly without MSBuild, for a unit test with any test framework.</summary>
public static class EnhancerTest
{
    /// <summary>
    /// Enhances, verifies and writes a copy of an assembly, as a build would. The copy of a signed assembly keeps its
    /// identity and is public-signed. Whatever would fail a build, such as an exception, is in the result.
    /// </summary>
    /// <param name="enhancer">The enhancer under test.</param>
    /// <param name="input">The assembly. A PDB beside it gives diagnostics their lines.</param>
    /// <param name="output">Where the copy goes. Its PDB goes beside it.</param>
    /// <param name="references">Files or folders, besides the input's folder and the installed framework.</param>
    /// <exception cref="PlatformNotSupportedException">The package's native library is not beside the test.</exception>
    public static EnhancerTestResult Run(Enhancer enhancer, string input, string output, params string[] references)
    {
        Type type = (enhancer ?? throw new ArgumentNullException(nameof(enhancer))).GetType();
        string request = Json.Object(
            Json.Member("version", "1"),
            Json.Member("input", FullPath(input)),
            Json.Member("output", FullPath(output)),
            Json.Member("signing", Json.Object(Json.Member("publicSign", Json.Flag(true)))),
            Json.Member("references", Json.Array(Array.ConvertAll(references, FullPath))));

        NativeApi api = NativeApi.LoadFile(FindLibrary());
        using var session = new Session(api, request);
        new Editor(api.SessionEdit, session.Handle).Run(type, () => enhancer);
        return new EnhancerTestResult(session.Commit());
    }

    private static string FullPath(string path) => Json.Text(Path.GetFullPath(path));

    // NuGet keeps the runtimes folder, unless the project is built for one platform.
    private static string FindLibrary()
    {
        string folder = AppContext.BaseDirectory;
        string[] places =
        [
            Path.Combine(folder, "runtimes", HostPlatform.Rid, "native", NativeApi.FileName),
            Path.Combine(folder, NativeApi.FileName),
        ];
        return Array.Find(places, File.Exists) ?? throw new PlatformNotSupportedException(
            $"{places[0]} does not exist. Reference the package Weft.Authoring in the test project; on .NET Framework, "
            + $"also set RuntimeIdentifier to {HostPlatform.Rid}.");
    }
}
