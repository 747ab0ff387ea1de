using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.CSharp.Syntax;

namespace Weft.PropertyChanged.Generator;

/// <summary>Gives partial classes the <c>PropertyChanged</c> event and its invokers as source, so their code can use them.</summary>
[Generator]
public sealed class EventGenerator : IIncrementalGenerator
{
    /// <inheritdoc/>
    public void Initialize(IncrementalGeneratorInitializationContext context)
    {
        var options = context.AnalyzerConfigOptionsProvider.Select((it, _) => Options.Read(it.GlobalOptions));
        var hasNullable = context.CompilationProvider
            .Select((it, _) => ((CSharpCompilation)it).LanguageVersion >= LanguageVersion.CSharp8);

        // A syntax provider would visit every node of every method. Here too, an edit searches only its own file again,
        // and the source is written again only if a part has changed.
        var parts = context.CompilationProvider
            .SelectMany((compilation, _) => compilation.SyntaxTrees)
            .SelectMany((tree, cancellation) => Candidates(((CompilationUnitSyntax)tree.GetRoot(cancellation)).Members))
            .Combine(context.CompilationProvider.Combine(options))
            .Select((it, cancellation) => Plan(it.Left, it.Right.Left, it.Right.Right, cancellation));

        context.RegisterSourceOutput(parts.Collect().Combine(hasNullable), (output, it) =>
        {
            // A class is found once for each of its declarations.
            List<ClassPart> distinct = [.. it.Left.OfType<ClassPart>().Distinct()];
            if (distinct.Count > 0)
            {
                output.AddSource("PropertyChanged.g.cs", SourceWriter.Write(distinct, hasNullable: it.Right));
            }
        });
    }

    /// <summary>The classes that another file can add to, and that may name the interface or the attribute.</summary>
    private static IEnumerable<ClassDeclarationSyntax> Candidates(SyntaxList<MemberDeclarationSyntax> members)
    {
        foreach (MemberDeclarationSyntax member in members)
        {
            IEnumerable<ClassDeclarationSyntax> inner = [];
            if (member is BaseNamespaceDeclarationSyntax space)
            {
                inner = Candidates(space.Members);
            }
            else if (member is TypeDeclarationSyntax type && HasModifier(type, "partial") && !HasModifier(type, "file"))
            {
                inner = Candidates(type.Members);
                if (type is ClassDeclarationSyntax candidate && (type.BaseList is not null || type.AttributeLists.Count > 0))
                {
                    yield return candidate;
                }
            }

            foreach (ClassDeclarationSyntax candidate in inner)
            {
                yield return candidate;
            }
        }
    }

    private static bool HasModifier(TypeDeclarationSyntax type, string word) => type.Modifiers.Any(it => it.ValueText == word);

    private static ClassPart? Plan(
        ClassDeclarationSyntax declaration, Compilation compilation, Options options, CancellationToken cancellation)
    {
        if (options.IsDisabled)
        {
            return null;
        }

        ISymbol? symbol = compilation.GetSemanticModel(declaration.SyntaxTree).GetDeclaredSymbol(declaration, cancellation);
        return symbol is INamedTypeSymbol type ? ClassPart.For(type, options.InvokerName, cancellation) : null;
    }
}
