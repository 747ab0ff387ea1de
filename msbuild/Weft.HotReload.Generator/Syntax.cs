using Microsoft.CodeAnalysis;

namespace Weft.HotReload.Generator;

/// <summary>The syntax of C# and of Visual Basic, by the names of its classes. A compiler loads the library of only one.</summary>
internal static class Syntax
{
    public const string VisualBasic = "Visual Basic";

    public static bool IsFunction(this SyntaxNode node) =>
        node.Kind() is "LocalFunctionStatementSyntax" or "AnonymousMethodExpressionSyntax" || node.Is("LambdaExpressionSyntax");

    /// <summary>Its clauses are lambdas.</summary>
    public static bool IsQuery(this SyntaxNode node) => node.Kind() == "QueryExpressionSyntax";

    public static bool IsReference(this SyntaxNode node) => node.Kind() == "RefExpressionSyntax";

    public static bool IsYield(this SyntaxNode node) => node.Kind() == "YieldStatementSyntax";

    public static bool IsAttributeList(this SyntaxNode node) => node.Kind() == "AttributeListSyntax";

    public static bool IsAttribute(this SyntaxNode node) => node.Kind() == "AttributeSyntax";

    /// <summary>The tokens of a method or a function, without those of the functions in it.</summary>
    public static IEnumerable<SyntaxToken> OwnTokens(this SyntaxNode code) => code.DescendantTokens(it => it == code || !it.IsFunction());

    /// <summary>Whether it is async or an iterator, and yet has no <c>await</c> and yields no item.</summary>
    public static bool NeverSuspends(this SyntaxNode code)
    {
        StringComparer comparer = code.Language == VisualBasic ? StringComparer.OrdinalIgnoreCase : StringComparer.Ordinal;
        bool isMachine = false;
        foreach (SyntaxToken token in code.OwnTokens())
        {
            bool Is(string keyword) => comparer.Equals(token.Text, keyword) && !token.Parent!.Is("NameSyntax");
            if (Is("await") || (Is("yield") && token.Parent!.OwnTokens().All(it => it.Text != "break")))
            {
                return false;
            }

            isMachine |= Is("async") || Is("yield") || (code.Language == VisualBasic && Is("Iterator"));
        }

        return isMachine;
    }

    /// <summary>Whether a comment or an empty line before the token leaves each breakpoint's span as high as it was.</summary>
    public static bool StartsStatement(this SyntaxToken token)
    {
        SyntaxNode parent = token.Parent!;
        IEnumerable<SyntaxNode> begun = parent.AncestorsAndSelf().TakeWhile(node => node.SpanStart == token.SpanStart);
        bool starts = parent.Kind() is "BlockSyntax" or "AccessorListSyntax" or "SwitchStatementSyntax"
            || (token.Text == "}" && parent.Is("DeclarationSyntax")) || begun.Any(node =>
            node.Is("StatementSyntax") || node.Is("DeclarationSyntax") || node.Is("SwitchLabelSyntax")
            || node.Kind() is "UsingDirectiveSyntax" or "ElseClauseSyntax" or "CatchClauseSyntax" or "FinallyClauseSyntax");
        return starts && !parent.AncestorsAndSelf().Any(node => node.IsFunction() && node.Is("ExpressionSyntax"));
    }

    /// <summary>The nodes that a method's code is compiled from.</summary>
    public static IEnumerable<SyntaxNode> CodeOf(IMethodSymbol method, CancellationToken cancellation)
    {
        IEnumerable<SyntaxNode> own = Declaring(method.PartialImplementationPart ?? method, cancellation).SelectMany(node =>
            node.Kind() == "CompilationUnitSyntax" ? node.ChildNodes().Where(it => it.Kind() == "GlobalStatementSyntax")
            : IsType(node) ? node.ChildNodes().Where(it => it.Kind() is "ParameterListSyntax" or "BaseListSyntax")
            : [WithBody(node)]);
        if (!method.IsConstructor())
        {
            return own;
        }

        IEnumerable<ISymbol> variables =
            method.ContainingType!.GetMembers().Where(it => it is not (IMethodSymbol or INamedTypeSymbol) && it.IsStatic == method.IsStatic);
        return own.Concat(variables.SelectMany(it => Declaring(it, cancellation)).SelectMany(Initializers));
    }

    public static IEnumerable<SyntaxNode> PartsOf(INamedTypeSymbol type, CancellationToken cancellation) =>
        Declaring(type, cancellation).Select(WithBody);

    public static bool IsConstructor(this IMethodSymbol method) => method.MetadataName is ".ctor" or ".cctor";

    private static IEnumerable<SyntaxNode> Declaring(ISymbol symbol, CancellationToken cancellation) =>
        symbol.DeclaringSyntaxReferences.Select(reference => reference.GetSyntax(cancellation));

    /// <summary>In Visual Basic, a declaration is only the first statement of a block.</summary>
    private static SyntaxNode WithBody(SyntaxNode declaration) =>
        declaration.Parent is SyntaxNode block && block.Is("BlockSyntax") && block.SpanStart == declaration.SpanStart ? block : declaration;

    private static IEnumerable<SyntaxNode> Initializers(SyntaxNode variable) =>
        (variable.Kind() == "ModifiedIdentifierSyntax" ? variable.Parent! : variable).ChildNodes()
            .Where(it => it.Kind() is "EqualsValueClauseSyntax" or "EqualsValueSyntax" or "AsNewClauseSyntax" or "ModifiedIdentifierSyntax");

    private static bool IsType(SyntaxNode node) =>
        node.Kind() is "ClassDeclarationSyntax" or "StructDeclarationSyntax" or "RecordDeclarationSyntax";

    private static string Kind(this SyntaxNode node) => node.GetType().Name;

    private static bool Is(this SyntaxNode node, string ending) => node.Kind().EndsWith(ending, StringComparison.Ordinal);
}
