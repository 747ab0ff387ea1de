using System.Globalization;
using System.Reflection;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
using System.Security;

namespace Judge;

/// <summary>
/// Reads two lines a request: an assembly with its probing folders, and its methods. Answers with one line for the
/// assembly and one for each method.
/// </summary>
internal static class JitWorker
{
    public const string Argument = "--jit-worker";
    public const string Loaded = "loaded";
    public const string Compiled = "compiled";

    /// <summary>
    /// The runtime took the method without running the JIT, as it does when the method has run already.
    /// </summary>
    public const string NothingToDo = "nothing to do";

    /// <summary>The runtime's stand-in for all reference types. It meets every constraint.</summary>
    private static readonly Type AnyReference = typeof(object).Assembly.GetType("System.__Canon", throwOnError: true)!;

    public static void Serve()
    {
        // Loading an assembly runs its module initializer, which may print.
        var answers = Console.Out;
        Console.SetOut(TextWriter.Null);
        Console.SetError(TextWriter.Null);
        System.Diagnostics.Trace.Listeners.Clear();
        while (Console.ReadLine()?.Split('\t') is [var path, .. var probe] && Console.ReadLine() is { } methods)
        {
            ModuleHandle module = default;
            var loading = Attempt(() =>
            {
                module = new Context(probe).LoadFromAssemblyPath(path).ManifestModule.ModuleHandle;
                RuntimeHelpers.RunModuleConstructor(module);
                return Loaded;
            });
            answers.WriteLine(loading);
            foreach (var method in loading == Loaded ? methods.Split('\t', StringSplitOptions.RemoveEmptyEntries) : [])
            {
                answers.WriteLine(Attempt(() => Compile(module,
                    int.Parse(method[..8], NumberStyles.HexNumber, CultureInfo.InvariantCulture), method[8..])));
            }
        }
    }

    private static string Attempt(Func<string> action)
    {
        try
        {
            return action();
        }
        catch (Exception error)
        {
            return $"{error.GetType().Name}: {error.Message}".ReplaceLineEndings(" ");
        }
    }

    private static string Compile(ModuleHandle module, int token, string typeParameters)
    {
        var method = module.ResolveMethodHandle(token);
        Type[] structs = typeParameters.Contains('v') ? [typeof(int), typeof(DayOfWeek)] : [];
        foreach (var candidate in structs)
        {
            try
            {
                return Prepare(method, [.. typeParameters.Select(kind => kind == 'v' ? candidate : AnyReference)]);
            }
            catch (Exception error) when (error is TypeLoadException or VerificationException or ArgumentException)
            {
                // The struct does not meet the constraints.
            }
        }

        return Prepare(method, [.. typeParameters.Select(_ => AnyReference)]);
    }

    private static string Prepare(RuntimeMethodHandle method, Type[] typeArguments)
    {
        var instantiation = Array.ConvertAll(typeArguments, type => type.TypeHandle);
        if (RunsJit(method, instantiation))
        {
            return Compiled;
        }

        // A virtual method is passed over until something has asked for its entry point.
        if (MethodBase.GetMethodFromHandle(method, default) is { IsGenericMethod: false } definition)
        {
            var owner = definition.DeclaringType is { IsGenericType: true } generic
                ? generic.MakeGenericType(typeArguments).TypeHandle
                : default;
            MethodBase.GetMethodFromHandle(method, owner)!.MethodHandle.GetFunctionPointer();
        }

        return RunsJit(method, instantiation) ? Compiled : NothingToDo;
    }

    private static bool RunsJit(RuntimeMethodHandle method, RuntimeTypeHandle[] instantiation)
    {
        var compiled = JitInfo.GetCompiledMethodCount(currentThread: true);
        RuntimeHelpers.PrepareMethod(method, instantiation);
        return JitInfo.GetCompiledMethodCount(currentThread: true) > compiled;
    }

    /// <summary>Takes what it finds in the probing folders, and everything else from the running framework.</summary>
    private sealed class Context(string[] probe) : AssemblyLoadContext
    {
        private static readonly string Framework = Path.GetDirectoryName(typeof(object).Assembly.Location)!;

        protected override Assembly? Load(AssemblyName name)
        {
            var file = name.Name + ".dll";
            var found = File.Exists(Path.Combine(Framework, file))
                ? null
                : probe.Select(folder => Path.Combine(folder, file)).FirstOrDefault(File.Exists);
            return found is null ? null : LoadFromAssemblyPath(found);
        }
    }
}
