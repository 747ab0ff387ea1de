using System.Reflection;
using System.Runtime.CompilerServices;

namespace Weft.HotReload;

/// <summary>Keeps one assembly enhanced while the compiler replaces its methods. The assembly holds a copy of this code.</summary>
public static class Agent
{
    private const string AllAgents = "Weft.HotReload.Agents";

    /// <summary>EX_SOFTWARE.</summary>
    private const int StoppedExitCode = 70;

    /// <summary>Repairs the edits that the assembly got when it was loaded, and returns what does so after each later one.</summary>
    /// <param name="handler">A type of the assembly.</param>
    /// <param name="data">This assembly's file, followed by the <see cref="Directory"/>.</param>
    public static Action<Type[]?> Attach(Type handler, byte[] data)
    {
        Module module = handler.Module;
        Repairer repairer;
        try
        {
            repairer = new Repairer(module, new Baseline(module), new Directory(data));
        }
        catch (Exception obstacle) when (obstacle is NotSupportedException or IOException or UnauthorizedAccessException)
        {
            // That does no harm until this assembly is edited. Its handler also hears of the edits to others.
            return types =>
            {
                if (types is null || Array.Exists(types, it => it.Module == module))
                {
                    Stop(module, obstacle);
                }
            };
        }

        if (repairer.MayBeEdited)
        {
            Update(module, repairer, null, isRunning: false);
        }

        new Thread(WarmUp) { IsBackground = true, Name = "Weft hot reload" }.Start();
        return ShareUpdates(types => Update(module, repairer, types, isRunning: true));
    }

    /// <summary>
    /// The SDK keeps a list of handlers, which can miss an assembly that loads while it is made. So each agent tells all
    /// the others. They share no type but the framework's.
    /// </summary>
    private static Action<Type[]?> ShareUpdates(Action<Type[]?> own)
    {
        AppDomain domain = AppDomain.CurrentDomain;
        lock (domain)
        {
            domain.SetData(AllAgents, (Action<Type[]?>?)domain.GetData(AllAgents) + own);
        }

        return types => ((Action<Type[]?>)domain.GetData(AllAgents))(types);
    }

    /// <summary>No types stand for all.</summary>
    private static void Update(Module module, Repairer repairer, Type[]? types, bool isRunning)
    {
        try
        {
            if (types is not null && !Array.Exists(types, it => it.Module == module))
            {
                return;
            }

            lock (repairer)
            {
                repairer.Repair(types?.Where(it => it.Module == module).SelectMany(Members.Within) ?? repairer.AllMethods(), isRunning);
            }
        }
        catch (Exception failure)
        {
            Stop(module, failure);
        }
    }

    private static void Stop(Module module, Exception cause)
    {
        Console.Error.WriteLine(
            $"Weft: an edit to {module.ScopeName} cannot be enhanced: {cause.Message.TrimEnd('.')}. The program stops, rather than " +
            "run unenhanced. Start it again; in dotnet watch, press Ctrl+R. If this repeats, set WeftHotReload to restart or off.");

        // A host's handler of the exit waits for its requests, and these would run unenhanced meanwhile.
        new Thread(() => Environment.Exit(StoppedExitCode)) { IsBackground = true }.Start();
        Thread.Sleep(TimeSpan.FromSeconds(1));
        System.Diagnostics.Process.GetCurrentProcess().Kill();
    }

    /// <summary>An edited method runs unenhanced until it is repaired, so the first repair should not wait for the JIT.</summary>
    private static void WarmUp()
    {
        Delta.WarmUp();
        IEnumerable<Type> types = typeof(Agent).Assembly.GetTypes().Where(type => !type.ContainsGenericParameters);
        foreach (MethodBase method in types.Where(type => !type.IsNested).SelectMany(Members.Within))
        {
            if (!method.ContainsGenericParameters && method.GetMethodBody() is not null)
            {
                RuntimeHelpers.PrepareMethod(method.MethodHandle);
            }
        }

        _ = new Code(typeof(Agent).GetMethod(nameof(Attach))).Fingerprint();
    }
}
