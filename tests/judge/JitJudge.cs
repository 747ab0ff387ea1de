using System.Diagnostics;
using System.Reflection;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;

namespace Judge;

/// <summary>
/// Has the JIT compile every method of the output. A failure counts unless the same method of the input fails too, as
/// it does when a dependency is missing. Bad IL can crash the runtime, so the work is done in another process.
/// </summary>
internal sealed class JitJudge : IDisposable
{
    /// <summary>A worker cannot unload anything, so it is replaced after this many methods.</summary>
    private const int MethodsPerWorker = 100_000;
    private const int MostCrashes = 10;
    private const string NotAsked = "the runtime kept crashing";

    private Process? worker;
    private int served;

    public void Compare(Subject before, Subject after, Change change, string[] probe, Verdict verdict)
    {
        var methods = after.MethodsWithIl.ToList();
        var (answers, loads) = Compile(after, methods, probe);
        if (answers.Contains(NotAsked) && change != Change.Rename)
        {
            // An input's own methods can use up the crashes, and added ones have no original to excuse them.
            methods = [.. methods.OrderBy(method => !Original(before, after, method).IsNil)];
            (answers, loads) = Compile(after, methods, probe);
        }

        verdict.Compiled = answers.Count(answer => answer == JitWorker.Compiled);
        verdict.NeverCompiled = methods.Count - verdict.Compiled;
        verdict.Obstacle = answers.Where(answer => answer != JitWorker.Compiled).CountBy(answer => answer)
            .OrderByDescending(reason => reason.Value).FirstOrDefault().Key;
        var failures = methods.Zip(answers, (method, error) => (Method: method, Error: error))
            .Where(failure => failure.Error is not (JitWorker.Compiled or JitWorker.NothingToDo))
            .Select(failure => (failure.Method, failure.Error,
                Original: change == Change.Rename ? failure.Method : Original(before, after, failure.Method)))
            .ToList();
        if (failures.Count == 0 && loads)
        {
            return;
        }

        List<MethodDefinitionHandle> originals =
            [.. failures.Select(failure => failure.Original).Where(method => !method.IsNil).Distinct()];
        var (earlierAnswers, loaded) = Compile(before, originals, probe);
        if (loaded && !loads)
        {
            verdict.Fault($"the runtime no longer loads the assembly: {answers.FirstOrDefault()}");
        }

        var earlier = originals.Zip(earlierAnswers).ToDictionary();
        foreach (var (method, error, _) in failures.Where(failure => loads
            && earlier.GetValueOrDefault(failure.Original) is null or JitWorker.Compiled or JitWorker.NothingToDo))
        {
            verdict.Fault($"{after.Names.Of(method)}: the JIT rejects it: {error}");
        }
    }

    /// <summary>The method of the same name or, where methods were only renamed, of the same token.</summary>
    private static MethodDefinitionHandle Original(Subject before, Subject after, MethodDefinitionHandle method)
    {
        var named = before.Names.Find(after.Names.Of(method));
        var sameTokens = before.Metadata.MethodDefinitions.Count == after.Metadata.MethodDefinitions.Count;
        return !named.IsNil ? (MethodDefinitionHandle)named : sameTokens ? method : default;
    }

    public (List<string> Answers, bool Loads) Compile(
        Subject subject, List<MethodDefinitionHandle> methods, string[] probe)
    {
        var answers = new List<string>();
        for (var crashes = 0; crashes < MostCrashes; crashes++)
        {
            var process = Worker();
            process.StandardInput.WriteLine(string.Join('\t', probe.Prepend(subject.Path)));
            process.StandardInput.WriteLine(
                string.Join('\t', methods.Skip(answers.Count).Select(method => Request(subject.Metadata, method))));
            if (process.StandardOutput.ReadLine() is var loading and not JitWorker.Loaded)
            {
                served = loading is null ? MethodsPerWorker : served;
                return ([.. methods.Select(_ => loading ?? "the runtime crashed")], false);
            }

            while (answers.Count < methods.Count && process.StandardOutput.ReadLine() is { } answer)
            {
                answers.Add(answer);
                served++;
            }

            if (answers.Count == methods.Count)
            {
                return (answers, true);
            }

            answers.Add("the runtime crashed");
            Dispose();
        }

        return ([.. answers, .. methods.Skip(answers.Count).Select(_ => NotAsked)], true);
    }

    /// <summary>
    /// The token, then for each type parameter of the type and the method: <c>v</c> for a struct, else <c>r</c>.
    /// </summary>
    private static string Request(MetadataReader reader, MethodDefinitionHandle handle)
    {
        var method = reader.GetMethodDefinition(handle);
        var kinds = reader.GetTypeDefinition(method.GetDeclaringType()).GetGenericParameters()
            .Concat(method.GetGenericParameters())
            .Select(parameter => reader.GetGenericParameter(parameter).Attributes.HasFlag(
                GenericParameterAttributes.NotNullableValueTypeConstraint) ? 'v' : 'r');
        return $"{MetadataTokens.GetToken(handle):x8}{string.Concat(kinds)}";
    }

    private Process Worker()
    {
        if (served >= MethodsPerWorker)
        {
            Dispose();
        }

        string[] arguments = [typeof(JitJudge).Assembly.Location, JitWorker.Argument];
        return worker ??= Process.Start(new ProcessStartInfo(Environment.ProcessPath!, arguments)
        {
            RedirectStandardInput = true,
            RedirectStandardOutput = true,
        })!;
    }

    public void Dispose()
    {
        worker?.Kill();
        worker?.WaitForExit();
        worker?.Dispose();
        (worker, served) = (null, 0);
    }
}
