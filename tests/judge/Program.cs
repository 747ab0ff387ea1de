using System.Text.Json;
using System.Text.Json.Serialization;

namespace Judge;

/// <summary>What the enhancer was asked to do, and so what may differ.</summary>
internal enum Change
{
    /// <summary>Nothing but the layout of the file.</summary>
    None,

    /// <summary>Bodies may be wrapped in calls to added types, and the trace attributes are gone.</summary>
    Trace,

    /// <summary>Names. Each method keeps its token and its code.</summary>
    Rename,

    /// <summary>What IL text does not say.</summary>
    Reassembly,

    /// <summary>References that nothing uses, and the order of the tables.</summary>
    Copy,

    /// <summary>The libraries are now inside.</summary>
    Merge,

    /// <summary>Anything. Only the symbols' identity and the JIT are checked.</summary>
    Any,
}

/// <param name="Probe">The folders in which the JIT looks for referenced assemblies; null skips the JIT.</param>
/// <param name="Libraries">Those that were merged.</param>
internal sealed record Case(string Before, string After, Change Change, string[]? Probe, string[] Libraries);

internal sealed class Verdict
{
    private const int MostFaults = 20;

    public List<string> Faults { get; } = [];
    public int Bodies { get; set; }
    public int Wrapped { get; set; }
    public int Instructions { get; set; }
    public int Positions { get; set; }
    public int Compiled { get; set; }
    public int NeverCompiled { get; set; }
    public string? Obstacle { get; set; }

    public void Fault(string message)
    {
        if (Faults.Count < MostFaults)
        {
            Faults.Add(message);
        }
    }
}

/// <summary>Reads one line of JSON for each case, and answers with one that holds the verdict.</summary>
internal static class Program
{
    private static readonly JsonSerializerOptions Json = new()
    {
        PropertyNamingPolicy = JsonNamingPolicy.SnakeCaseLower,
        Converters = { new JsonStringEnumConverter() },
    };

    private static void Main(string[] args)
    {
        if (args is [JitWorker.Argument])
        {
            JitWorker.Serve();
            return;
        }

        if (args is [Coverage.Argument, .. var assemblies])
        {
            Console.WriteLine(JsonSerializer.Serialize(assemblies.Select(Coverage.Of)));
            return;
        }

        using var jit = new JitJudge();
        using var cases = new StreamReader(Console.OpenStandardInput());
        while (cases.ReadLine() is { } line)
        {
            var item = JsonSerializer.Deserialize<Case>(line, Json)!;
            Console.WriteLine(JsonSerializer.Serialize(Decide(item, jit), Json));
        }
    }

    private static Verdict Decide(Case item, JitJudge jit)
    {
        var verdict = new Verdict();
        try
        {
            using var before = new Subject(item.Before);
            using var after = new Subject(item.After);
            if (item.Change == Change.Rename)
            {
                Bodies.CompareByToken(before, after, verdict);
            }
            else if (item.Change == Change.Reassembly)
            {
                Reassembly.Compare(before, after, verdict);
                return verdict;
            }
            else if (item.Change == Change.Merge)
            {
                BuildIds.Check(before, after, item.Change, verdict);
                Merges.Compare(item, after, jit, verdict);
                return verdict;
            }
            else if (item.Change == Change.Copy)
            {
                Facts.Compare(Reassembly.Declarations(before), Reassembly.Declarations(after), verdict);
                Container.Compare(before, after, verdict);
                Bodies.Compare(before, after, item.Change, verdict);
            }
            else if (item.Change != Change.Any)
            {
                Rows.Compare(before, after, item.Change, verdict);
                Container.Compare(before, after, verdict);
                Bodies.Compare(before, after, item.Change, verdict);
            }

            BuildIds.Check(before, after, item.Change, verdict);
            if (item.Probe is not null)
            {
                jit.Compare(before, after, item.Change, item.Probe, verdict);
            }
        }
        catch (Exception error)
        {
            verdict.Fault($"unreadable: {error}");
        }

        return verdict;
    }
}
