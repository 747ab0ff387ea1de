using System.Reflection;

namespace Weft.Authoring;

/// <summary>The project whose assembly is being enhanced.</summary>
public sealed class EnhancedProject
{
    private readonly Action<string> recordInput;

    internal EnhancedProject(string folder, Action<string> recordInput) => (Folder, this.recordInput) = (folder, recordInput);

    /// <summary>The full path of the project file's folder.</summary>
    public string Folder { get; }

    /// <summary>For example <c>Debug</c> or <c>Release</c>.</summary>
    public string Configuration { get; internal set; } = "";

    /// <summary>For example <c>net10.0</c>; empty in a project that does not use the .NET SDK.</summary>
    public string TargetFramework { get; internal set; } = "";

    /// <summary>The names of the constants for conditional compilation, such as <c>DEBUG</c>.</summary>
    public IReadOnlyList<string> Constants { get; internal set; } = [];

    /// <summary>
    /// The full paths of all assemblies that the compiler was given. <see cref="AssemblyDef.References"/> has those that
    /// the result uses.
    /// </summary>
    public IReadOnlyList<string> ReferencePaths { get; internal set; } = [];

    /// <summary>Where a loaded assembly came from. A build loads enhancers from memory.</summary>
    internal Func<Assembly, string?> Locate { get; set; } = assembly => assembly.Location;

    /// <summary>
    /// Makes a file an input of the build, so that the project is enhanced again when the file changes, appears or goes.
    /// For a folder, that happens when it gains or loses an entry.
    /// </summary>
    /// <param name="path">A full path, or one from <see cref="Folder"/>, with either kind of slash.</param>
    /// <returns>The full path.</returns>
    public string AddInput(string path)
    {
        string full = FullPath(path);
        recordInput(full);
        return full;
    }

    /// <summary>Reads a file, and makes it an input of the build.</summary>
    /// <inheritdoc cref="AddInput" path="/param"/>
    public byte[] ReadAllBytes(string path) => File.ReadAllBytes(AddInput(path));

    /// <summary>Reads a file of UTF-8, or with a byte-order mark, and makes it an input of the build.</summary>
    /// <inheritdoc cref="AddInput" path="/param"/>
    public string ReadAllText(string path) => File.ReadAllText(AddInput(path));

    internal string FullPath(string path) => Path.GetFullPath(Path.Combine(
        Folder, Element.NotNull(path, nameof(path)).Replace('\\', Path.DirectorySeparatorChar)));
}
