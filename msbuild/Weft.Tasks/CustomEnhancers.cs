using System.Reflection;

namespace Weft.Tasks;

/// <summary>
/// Runs each file of custom enhancers apart from the build process and from the others, with its own copy of
/// Weft.Authoring, and unloads it. netstandard2.0 has neither way to do that, hence the reflection.
/// </summary>
internal sealed class CustomEnhancers(
    NativeApi api, Session session, string tasksFolder, string statePrefix, Dictionary<string, string[]> projectFacts)
{
    private const string Name = "Weft enhancer";
    private const string Host = "Weft.Authoring.Hosting.BuildHost";

    // .NET Framework has none, and Mono has one that does nothing; neither has NativeLibrary.
    private static readonly Type? LoadContext =
        typeof(object).Assembly.GetType("System.Runtime.InteropServices.NativeLibrary") is null
            ? null
            : typeof(object).Assembly.GetType("System.Runtime.Loader.AssemblyLoadContext");

    private readonly string authoring = Path.Combine(tasksFolder, "Weft.Authoring.dll");

    /// <summary>The name under which the host tells its application domain which class it runs.</summary>
    private readonly string runningKey = $"Weft.RunningEnhancer {statePrefix}";

    private volatile string? file;
    private volatile AppDomain hostDomain = AppDomain.CurrentDomain;

    /// <summary>Names the enhancer at work, for another thread's message.</summary>
    public string Running
    {
        get
        {
            try
            {
                if (hostDomain.GetData(runningKey) is string type)
                {
                    return $"the enhancer {type} of {Path.GetFileName(file)}";
                }
            }
            catch (AppDomainUnloadedException)
            {
                // The file's enhancers have just ended.
            }

            return $"an enhancer of {Path.GetFileName(file)}";
        }
    }

    public void Run(string path) => session.Lend(handle => Run(path, (long)handle));

    private static object Call(object target, string method, params object?[] arguments) =>
        target.GetType().InvokeMember(method, BindingFlags.InvokeMethod, null, target, arguments, null);

    private void Run(string path, long handle)
    {
        file = path;
        object?[] Arguments(object? context) => [(long)api.SessionEdit, handle, path, statePrefix, runningKey, projectFacts, context];

        if (LoadContext is not null)
        {
            object context = Activator.CreateInstance(LoadContext, Name, /* isCollectible: */ true);
            try
            {
                var assembly = (Assembly)Call(context, "LoadFromAssemblyPath", authoring);
                Activator.CreateInstance(assembly.GetType(Host), Arguments(context));
            }
            finally
            {
                Call(context, "Unload");
            }

            return;
        }

        AppDomain domain = hostDomain = AppDomain.CreateDomain(Name);
        try
        {
            const BindingFlags Constructor = BindingFlags.Public | BindingFlags.Instance;
            Call(domain, "CreateInstanceFrom", authoring, Host, false, Constructor, null, Arguments(null), null, null);
        }
        finally
        {
            AppDomain.Unload(domain);
        }
    }
}
