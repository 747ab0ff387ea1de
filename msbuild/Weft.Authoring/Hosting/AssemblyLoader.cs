using System.Reflection;
using Weft.Tasks;

namespace Weft.Authoring.Hosting;

/// <summary>Loads an enhancer and the assemblies beside it that it uses, from memory, so that no file stays locked.</summary>
internal sealed class AssemblyLoader
{
    private readonly Dictionary<string, Assembly> loaded = new(StringComparer.OrdinalIgnoreCase);
    private readonly Dictionary<Assembly, string> paths = [];
    private readonly object? loadContext;
    private readonly EnhancerFiles files;

    /// <param name="loadContext">An <c>AssemblyLoadContext</c>, or null if the application domain is the enhancer's own.</param>
    /// <param name="files">Is told of each file.</param>
    public AssemblyLoader(object? loadContext, EnhancerFiles files)
    {
        (this.loadContext, this.files) = (loadContext, files);

        // Only this copy speaks the native library's protocol, whichever one the enhancer was compiled with.
        Assembly authoring = typeof(Enhancer).Assembly;
        loaded[authoring.GetName().Name] = authoring;
        if (loadContext is null)
        {
            AppDomain.CurrentDomain.AssemblyResolve += (_, wanted) =>
                loaded.TryGetValue(new AssemblyName(wanted.Name).Name, out Assembly? found) ? found : null;
        }
    }

    public string? PathOf(Assembly assembly) => paths.TryGetValue(assembly, out string? path) ? path : assembly.Location;

    public Assembly Load(string path)
    {
        files.Record(path);
        string pdb = Path.ChangeExtension(path, ".pdb");
        Assembly assembly = FromBytes(File.ReadAllBytes(path), File.Exists(pdb) ? File.ReadAllBytes(pdb) : null);
        (loaded[assembly.GetName().Name], paths[assembly]) = (assembly, path);

        // At once, since a load context would otherwise prefer MSBuild's own version of a library.
        foreach (AssemblyName wanted in assembly.GetReferencedAssemblies())
        {
            string beside = Path.Combine(Path.GetDirectoryName(path), wanted.Name + ".dll");
            if (!loaded.ContainsKey(wanted.Name) && File.Exists(beside))
            {
                Load(beside);
            }
        }

        return assembly;
    }

    private Assembly FromBytes(byte[] image, byte[]? symbols)
    {
        if (loadContext is null)
        {
            return Assembly.Load(image, symbols);
        }

        MethodInfo method = loadContext.GetType().GetMethod("LoadFromStream", [typeof(Stream), typeof(Stream)]);
        var load = (Func<Stream, Stream?, Assembly>)method.CreateDelegate(typeof(Func<Stream, Stream?, Assembly>), loadContext);
        using var imageStream = new MemoryStream(image);
        using MemoryStream? symbolStream = symbols is null ? null : new MemoryStream(symbols);
        return load(imageStream, symbolStream);
    }
}
