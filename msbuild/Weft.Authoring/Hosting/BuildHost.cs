using System.Reflection;
using System.Runtime.InteropServices;
using Weft.Tasks;

namespace Weft.Authoring.Hosting;

/// <summary>
/// Runs the enhancers of one file. The task creates this by name, inside a load context or an application domain that
/// it then unloads. The constructor does the work, so that only numbers and strings cross that boundary.
/// </summary>
internal sealed class BuildHost
{
    private const BindingFlags AnyInstance = BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic;

    public BuildHost(
        long editFunction, long session, string path, string statePrefix, string runningKey, Dictionary<string, string[]> facts, object? loadContext)
    {
        var files = new EnhancerFiles(statePrefix);
        var loader = new AssemblyLoader(loadContext, files);
        var project = new EnhancedProject(facts[ProjectFacts.Folder][0], files.Record)
        {
            Configuration = facts[ProjectFacts.Configuration][0],
            TargetFramework = facts[ProjectFacts.TargetFramework][0],
            Constants = facts[ProjectFacts.Constants],
            ReferencePaths = facts[ProjectFacts.References],
            Locate = loader.PathOf,
        };
        Editor NewEditor() => new((IntPtr)editFunction, (IntPtr)session, project);

        Type[] enhancers = [];
        string? refusal;
        try
        {
            Assembly assembly = loader.Load(path);
            refusal = RefuseVersion(assembly) ?? Find(assembly, out enhancers);
        }
        catch (Exception failure) when (Explain(failure) is string explanation)
        {
            refusal = explanation;
        }

        if (refusal is not null)
        {
            NewEditor().Refuse(path, refusal);
            return;
        }

        foreach (Type type in enhancers)
        {
            AppDomain.CurrentDomain.SetData(runningKey, type.FullName);
            NewEditor().Run(type, () => (Enhancer)Activator.CreateInstance(type, nonPublic: true));
            AppDomain.CurrentDomain.SetData(runningKey, null);
        }
    }

    private static string? RefuseVersion(Assembly assembly)
    {
        AssemblyName own = typeof(Enhancer).Assembly.GetName();
        AssemblyName? newer = Array.Find(
            assembly.GetReferencedAssemblies(),
            wanted => wanted.Name == own.Name && wanted.Version > own.Version);
        return newer is null
            ? null
            : $"It needs Weft {newer.Version.ToString(3)}, but the project has {own.Version.ToString(3)}. "
                + "Update the package Weft.Enhancer.";
    }

    private static string? Find(Assembly assembly, out Type[] enhancers)
    {
        enhancers = [.. assembly.GetTypes()
            .Where(type => type.IsSubclassOf(typeof(Enhancer)) && !type.IsAbstract && !type.ContainsGenericParameters)
            .OrderBy(type => type.GetCustomAttribute<EnhancerOrderAttribute>()?.Order ?? 0)
            .ThenBy(type => type.FullName, StringComparer.Ordinal)];
        Type? unusable = Array.Find(enhancers, type => type.GetConstructor(AnyInstance, null, [], null) is null);
        return enhancers.Length == 0
            ? "It has no class that derives from Weft.Authoring.Enhancer. Add one, or remove the WeftEnhancer item."
            : unusable is null ? null
            : $"{unusable} has no parameterless constructor. Add one, or make the class abstract.";
    }

    private static string? Explain(Exception failure) => failure switch
    {
        ReflectionTypeLoadException { LoaderExceptions: Exception[] causes } when causes.Length > 0 =>
            $"{causes[0].Message.Trim()} Put the assemblies that it needs beside it, and have it target netstandard2.0: "
            + $"this build runs on {RuntimeInformation.FrameworkDescription}.",
        BadImageFormatException or FileLoadException =>
            $"{failure.Message.Trim()} Name a class library for any CPU, and not its reference assembly.",
        FileNotFoundException or DirectoryNotFoundException =>
            "The file does not exist. Correct the WeftEnhancer item, or build that project first.",
        IOException or UnauthorizedAccessException => $"{failure.Message} Name a file that the build can read.",
        _ => null,
    };
}
