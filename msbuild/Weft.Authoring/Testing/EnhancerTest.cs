using System.Collections.Concurrent;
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
        var options = new EnhancerTestOptions(input, output);
        Array.ForEach(references, options.References.Add);
        return Run(enhancer, options);
    }

    /// <summary>The same, with the settings and the other things that a project would give.</summary>
    /// <exception cref="PlatformNotSupportedException">The package's native library is not beside the test.</exception>
    public static EnhancerTestResult Run(Enhancer enhancer, EnhancerTestOptions options)
    {
        Type type = Element.NotNull(enhancer, nameof(enhancer)).GetType();
        string[] settings = [.. Element.NotNull(options, nameof(options)).Settings.Select(it => Json.Member(it.Key, Json.Text(it.Value)))];
        string request = Json.Object(
            Json.Member("version", "1"),
            Json.Member("input", FullPath(options.Input)),
            Json.Member("output", FullPath(options.Output)),
            Json.Member("referenceAssembly", options.ReferenceAssembly is string path ? FullPath(path) : "null"),
            Json.Member("settings", settings.Length == 0 ? Json.Object() : Json.Object(Json.Member(type.FullName, Json.Object(settings)))),
            Json.Member("signing", Json.Object(Json.Member("publicSign", Json.Flag(true)))),
            Json.Member("references", Json.Array([.. options.References.Select(FullPath)])));

        var inputs = new ConcurrentQueue<string>();
        string folder = Path.GetFullPath(options.ProjectFolder ?? Path.GetDirectoryName(Path.GetFullPath(options.Input)));
        var project = new EnhancedProject(folder, inputs.Enqueue)
        {
            Configuration = options.Configuration,
            TargetFramework = options.TargetFramework,
            Constants = [.. options.Constants],
            ReferencePaths = [.. options.References.Select(Path.GetFullPath)],
        };

        NativeApi api = NativeApi.LoadFile(FindLibrary());
        using var session = new Session(api, request);
        session.Lend(handle => new Editor(api.SessionEdit, handle, project).Run(type, () => enhancer));
        return new EnhancerTestResult(session.Commit(), [.. inputs.Distinct()]);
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
