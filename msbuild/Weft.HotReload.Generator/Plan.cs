using System.Text.RegularExpressions;
using Microsoft.CodeAnalysis;

namespace Weft.HotReload.Generator;

/// <summary>What an edit to a member does. Each restarts the program for more edits than the one before it.</summary>
internal enum Treatment
{
    None,

    /// <summary>Only a change to its declaration restarts.</summary>
    Repair,

    /// <summary>So does a change to which lambdas and local functions it has.</summary>
    RepairFunctions,

    /// <summary>So does any change but to comments and layout.</summary>
    Restore,

    /// <summary>So does a change of layout for which the compiler writes the method again.</summary>
    Pin,
}

/// <summary>An additional file of the compilation. It is read only if it matters.</summary>
internal sealed class OtherFile(AdditionalText file)
{
    private ulong? digest;

    public string Path { get; } = System.IO.Path.GetFullPath(file.Path);

    public string Text => file.GetText(default)?.ToString() ?? "";

    public ulong Digest => digest ??= new Digest().Add(Text).Value;

    public RazorFile? Razor => field ??= RazorFile.Read(this);
}

/// <summary>What Weft did in the last build. <c>hot_reload/plan.rs</c> writes it.</summary>
internal sealed class Plan
{
    private const string Anywhere = "*";
    private static readonly Dictionary<string, Treatment> Nothing = [];

    private readonly bool canRepair;
    private readonly Dictionary<string, Dictionary<string, Treatment>> members = [];
    private readonly Dictionary<string, Dictionary<string, Treatment>> words = [];

    public Plan(List<OtherFile> files, bool canRepair)
    {
        OtherFile? own = files.Find(file => file.Path.EndsWith(".weft.reload", StringComparison.Ordinal));
        (this.canRepair, IsKnown, Others) = (canRepair && own is not null, own is not null, files.FindAll(file => file != own));
        foreach (string line in own?.Text.Split('\n') ?? [])
        {
            Read(line.TrimEnd('\r').Split('\t'));
        }
    }

    /// <summary>False before the first build, and in a project that Weft does not enhance.</summary>
    public bool IsKnown { get; }

    public List<OtherFile> Others { get; }

    /// <summary>The paths of patches and the like.</summary>
    public HashSet<string> Inputs { get; } = new(StringComparer.OrdinalIgnoreCase);

    public Treatment Everything { get; private set; }

    public List<Scope> Scopes { get; } = [];

    /// <summary>The types whose fields are stored or advised.</summary>
    public HashSet<string> DataTypes { get; } = [];

    public bool Notifies { get; private set; }

    public IEnumerable<string> Types => members.Keys;

    /// <summary>The words that count in every body.</summary>
    public Dictionary<string, Treatment> Words => WordsIn(Anywhere);

    public static string Key(string name, object parameterCount) => $"{name}/{parameterCount}";

    public static Treatment Max(Treatment one, Treatment other) => one > other ? one : other;

    /// <summary>By <see cref="Key"/>, the methods of a type that Weft has changed or studied.</summary>
    public Dictionary<string, Treatment> MembersOf(string type) => members.TryGetValue(type, out var found) ? found : Nothing;

    /// <summary>The words that count in the bodies within a type, in any letter case.</summary>
    public Dictionary<string, Treatment> WordsIn(string type) => words.TryGetValue(type, out var found) ? found : Nothing;

    public Treatment Allowed(Treatment wanted) => canRepair || wanted == Treatment.None ? wanted : Treatment.Pin;

    private void Read(string[] line)
    {
        switch (line[0])
        {
            case "input":
                Inputs.Add(Path.GetFullPath(line[1]));
                break;
            case "everything":
                Everything = Parse(line[1]);
                break;
            case "members" or "functions":
                Scopes.Add(new Scope(line[0] == "members" ? Reach.Members : Reach.Members | Reach.Functions, line[1]));
                break;
            case "data":
                DataTypes.Add(line[1]);
                break;
            case "notifying":
                Notifies = true;
                break;
            case "word":
                Note(words, line[2], line[3], Parse(line[1]), StringComparer.OrdinalIgnoreCase);
                break;
            case "member":
                Note(members, line[2], Key(line[3], line[4]), Parse(line[1]), StringComparer.Ordinal);
                break;
        }
    }

    private Treatment Parse(string word) => Allowed(Enum.TryParse(word, out Treatment treatment) ? treatment : Treatment.Pin);

    private static void Note(
        Dictionary<string, Dictionary<string, Treatment>> byType, string type, string key, Treatment treatment, StringComparer comparer)
    {
        Dictionary<string, Treatment> inType = byType.TryGetValue(type, out var found) ? found : byType[type] = new(comparer);
        inType[key] = inType.TryGetValue(key, out Treatment earlier) ? Max(earlier, treatment) : treatment;
    }
}

/// <summary>The members that a setting or an assembly's attribute reaches. It may hold more than Weft chooses, but never fewer.</summary>
internal sealed class Scope
{
    private readonly string[] patterns;
    private readonly Regex? names;

    public Scope(Reach reach, string text)
    {
        Reach = reach;
        patterns = [.. text.Split(';', '|').Select(it => it.Trim()).Where(it => it.Length > 0)];
        if (patterns.Length > 0 && !patterns.Contains("*"))
        {
            string choices = string.Join("|", patterns.Select(it => Regex.Escape(it).Replace(@"\*", ".*")));
            names = new Regex($"^(?:{choices})$", RegexOptions.IgnoreCase | RegexOptions.CultureInvariant);
        }
    }

    public Reach Reach { get; }

    /// <summary>A pattern can also name a lambda or a local function in the member.</summary>
    public bool Holds(string type, string member)
    {
        if (names is null)
        {
            return true;
        }

        string name = $"{type}.{(member == "<Main>$" ? "Main" : member)}";
        return names.IsMatch(name) || names.IsMatch(name + ".lambda1")
            || Array.Exists(patterns, it => it.StartsWith(name + ".", StringComparison.OrdinalIgnoreCase));
    }
}
