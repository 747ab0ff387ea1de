using System.Text.RegularExpressions;
using Microsoft.CodeAnalysis;

namespace Weft.HotReload.Generator;

/// <summary>A page or a component. No generator sees the class that Razor makes of it, so this one goes by its text.</summary>
internal sealed class RazorFile
{
    /// <summary>What may be attributes, and the base types. A bracket right after an expression is an index.</summary>
    private static readonly Regex Uses = new(@"(?<![\w)\]?])\[(?:.*\]|.*)|@(?:inherits|implements)\b.*");

    private static readonly Regex Declaring = new(@"(?s:@(?:code|functions)\b.*)|@(?:attribute|inherits|implements|namespace)\b.*");

    private readonly string className;

    private RazorFile(string path, string text)
    {
        className = Regex.Replace(Path.GetFileNameWithoutExtension(path), @"\W", "_");
        IEnumerable<Match> words = Uses.Matches(text).Cast<Match>().SelectMany(it => Regex.Matches(it.Value, @"\w+").Cast<Match>());
        Names = [.. words.SelectMany(it => new[] { it.Value, it.Value + nameof(Attribute) })];
        Declarations = Declaring.Matches(text).Cast<Match>().Aggregate(new Digest().Add(path), (all, it) => all.Add(it.Value)).Value;
    }

    /// <summary>What may be the names of its attributes and base types.</summary>
    public HashSet<string> Names { get; }

    /// <summary>The digest of what says which class it is, and which members that has.</summary>
    public ulong Declarations { get; }

    public static RazorFile? Read(OtherFile file) =>
        Path.GetExtension(file.Path).ToUpperInvariant() is ".RAZOR" or ".CSHTML" ? new RazorFile(file.Path, file.Text) : null;

    /// <summary>The types of the project and of its libraries that have one of the names.</summary>
    public static IEnumerable<INamedTypeSymbol> TypesNamed(HashSet<string> names, Compilation compilation) =>
        compilation.SourceModule.ReferencedAssemblySymbols
            .Where(it => it.Name.Split('.')[0] is not ("System" or "Microsoft"))
            .Append(compilation.Assembly)
            .SelectMany(it => TypesIn(it.GlobalNamespace))
            .Where(it => names.Contains(it.Name));

    /// <summary>Whether the type may be its class, or lie in that. The name of a page's class starts with its folders.</summary>
    public bool Makes(string type) => type.Split('.').Any(it => it == className || it.EndsWith("_" + className, StringComparison.Ordinal));

    private static IEnumerable<INamedTypeSymbol> TypesIn(INamespaceSymbol space) =>
        space.GetTypeMembers().Concat(space.GetMembers().OfType<INamespaceSymbol>().SelectMany(TypesIn));
}
