using System.Collections.Concurrent;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.Text;

namespace Weft.HotReload.Generator;

/// <summary>What has been found in one version of a file. Nothing is read until it is asked for.</summary>
internal sealed class SourceFile(SyntaxTree tree)
{
    private readonly ConcurrentDictionary<SyntaxNode, Passage> passages = new();
    private List<SyntaxNode>? lists;

    public SyntaxTree Tree => tree;

    /// <summary>Searching the text is much quicker than visiting the nodes of every body.</summary>
    public List<SyntaxNode> AttributeLists(string language, CancellationToken cancellation) => lists ??= FindLists(language, cancellation);

    public Passage Read(SyntaxNode node) => passages.GetOrAdd(node, it => new Passage(it));

    private List<SyntaxNode> FindLists(string language, CancellationToken cancellation)
    {
        (string text, SyntaxNode root) = (tree.GetText(cancellation).ToString(), tree.GetRoot(cancellation));
        (char bracket, List<SyntaxNode> found) = (language == Syntax.VisualBasic ? '<' : '[', []);
        for (int at = text.IndexOf(bracket); at >= 0; at = text.IndexOf(bracket, at + 1))
        {
            if (root.FindToken(at) is { Parent: SyntaxNode list } token && token.SpanStart == at && list.IsAttributeList())
            {
                found.Add(list);
            }
        }

        return found;
    }
}

/// <summary>A node with code in it.</summary>
internal sealed class Passage(SyntaxNode node)
{
    private ulong? tokens;
    private ulong? layout;
    private bool? isIterator;
    private bool? hasIdleMachine;
    private List<(Passage Code, ulong Digest)>? functions;

    public ulong Tokens => tokens ??= node.DescendantTokens().Aggregate(new Digest(), (all, token) => all.Add(token.Text)).Value;

    /// <summary>The compiler writes a method again if a statement moves sideways, or gets another number of lines.</summary>
    public ulong Layout => layout ??= ReadLayout();

    /// <summary>The names and keywords. Visual Basic ignores their letter case.</summary>
    public HashSet<string> Words => field ??= new(node.DescendantTokens().Select(token => token.ValueText), StringComparer.OrdinalIgnoreCase);

    /// <summary>For a state machine that never suspends, the compiler makes a new type in each edit.</summary>
    public bool HasIdleMachine => hasIdleMachine ??= node.DescendantNodes().Where(it => it.IsFunction()).Append(node).Any(it => it.NeverSuspends());

    /// <summary>Each <c>ref</c> that is not an argument.</summary>
    public List<Passage> References => field ??= [.. node.DescendantNodes().Where(it => it.IsReference()).Select(it => new Passage(it))];

    public bool IsIterator => isIterator ??= node.DescendantNodes(it => it == node || !it.IsFunction()).Any(it => it.IsYield());

    /// <summary>An iterator has a method for each of these.</summary>
    public ulong Cleanups => IsIterator
        ? 1 + (ulong)node.DescendantTokens().Count(token => token.Text.ToUpperInvariant() is "FINALLY" or "USING" or "FOREACH" or "LOCK")
        : 0;

    /// <summary>Each lambda and local function, with its attributes and what decides whether the compiler makes a new method.</summary>
    public List<(Passage Code, ulong Digest)> Functions(Compilation compilation, CancellationToken cancellation)
    {
        SemanticModel? model = null;
        return functions ??= [.. node.DescendantNodes().Where(it => it.IsFunction() || it.IsQuery()).Select(function =>
        {
            var code = new Passage(function);
            model ??= compilation.GetSemanticModel(node.SyntaxTree);
            return (code, function.IsQuery() ? code.Tokens : Identity(function, model, cancellation).Add(code.Cleanups).Value);
        })];
    }

    private static Digest Identity(SyntaxNode function, SemanticModel model, CancellationToken cancellation)
    {
        Digest digest = new Digest().Add((ulong)function.AncestorsAndSelf().Count(it => it.IsFunction()));
        if ((model.GetDeclaredSymbol(function, cancellation) ?? model.GetSymbolInfo(function, cancellation).Symbol) is IMethodSymbol method)
        {
            digest.AddDeclaration(method);
        }

        IEnumerable<string> captured = model.AnalyzeDataFlow(function).CapturedInside.Select(
            it => $"{it.Name} {((it as ILocalSymbol)?.Type ?? (it as IParameterSymbol)?.Type)?.ToDisplayString()}");
        return captured.OrderBy(it => it, StringComparer.Ordinal).Aggregate(digest, (all, it) => all.Add(it));
    }

    private ulong ReadLayout()
    {
        (TextLineCollection lines, Digest digest, int? line) = (node.SyntaxTree.GetText(default).Lines, new Digest(), null);
        foreach (SyntaxToken token in node.DescendantTokens().Where(it => it.Text.Length > 0))
        {
            LinePosition place = lines.GetLinePosition(token.SpanStart);
            int down = place.Line - (line ?? place.Line);
            digest.Add((ulong)place.Character).Add((ulong)(down > 1 && token.StartsStatement() ? 1 : down));
            line = place.Line;
        }

        return digest.Value;
    }
}
