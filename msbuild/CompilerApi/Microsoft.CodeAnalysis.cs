using System;
using System.Collections;
using System.Collections.Generic;
using System.Collections.Immutable;
using System.Threading;

[assembly: System.Reflection.AssemblyVersion("4.0.0.0")]

namespace Microsoft.CodeAnalysis.Diagnostics
{
    public abstract class AnalyzerConfigOptionsProvider
    {
        public abstract AnalyzerConfigOptions GlobalOptions { get; }
    }

    public abstract class AnalyzerConfigOptions
    {
        public abstract bool TryGetValue(string key, out string? value);
    }
}

namespace Microsoft.CodeAnalysis.Text
{
    public abstract class SourceText
    {
        public extern TextLineCollection Lines { get; }
    }

    public abstract class TextLineCollection
    {
        public virtual extern LinePosition GetLinePosition(int position);
    }

    public readonly struct LinePosition
    {
        public extern int Line { get; }
        public extern int Character { get; }
    }
}

// Generators
namespace Microsoft.CodeAnalysis
{
    [AttributeUsage(AttributeTargets.Class)]
    public sealed class GeneratorAttribute : Attribute
    {
        public extern GeneratorAttribute();
        public extern GeneratorAttribute(string firstLanguage, params string[] additionalLanguages);
    }

    public abstract class AdditionalText
    {
        public abstract string Path { get; }
        public abstract Text.SourceText? GetText(CancellationToken cancellationToken);
    }

    public interface IIncrementalGenerator
    {
        void Initialize(IncrementalGeneratorInitializationContext context);
    }

    public readonly struct IncrementalGeneratorInitializationContext
    {
        public extern IncrementalValueProvider<Compilation> CompilationProvider { get; }
        public extern IncrementalValuesProvider<AdditionalText> AdditionalTextsProvider { get; }
        public extern IncrementalValueProvider<Diagnostics.AnalyzerConfigOptionsProvider> AnalyzerConfigOptionsProvider { get; }
        public extern void RegisterSourceOutput<T>(IncrementalValueProvider<T> source, Action<SourceProductionContext, T> action);
    }

    public readonly struct SourceProductionContext
    {
        public extern void AddSource(string hintName, string source);
    }

    public readonly struct IncrementalValueProvider<T>;

    public readonly struct IncrementalValuesProvider<T>;

    public static class IncrementalValueProviderExtensions
    {
        public static extern IncrementalValueProvider<TResult> Select<T, TResult>(
            this IncrementalValueProvider<T> source, Func<T, CancellationToken, TResult> selector);

        public static extern IncrementalValuesProvider<TResult> Select<T, TResult>(
            this IncrementalValuesProvider<T> source, Func<T, CancellationToken, TResult> selector);

        public static extern IncrementalValuesProvider<TResult> SelectMany<T, TResult>(
            this IncrementalValueProvider<T> source, Func<T, CancellationToken, IEnumerable<TResult>> selector);

        public static extern IncrementalValuesProvider<TResult> SelectMany<T, TResult>(
            this IncrementalValuesProvider<T> source, Func<T, CancellationToken, IEnumerable<TResult>> selector);

        public static extern IncrementalValueProvider<(TLeft Left, TRight Right)> Combine<TLeft, TRight>(
            this IncrementalValueProvider<TLeft> left, IncrementalValueProvider<TRight> right);

        public static extern IncrementalValuesProvider<(TLeft Left, TRight Right)> Combine<TLeft, TRight>(
            this IncrementalValuesProvider<TLeft> left, IncrementalValueProvider<TRight> right);

        public static extern IncrementalValueProvider<ImmutableArray<T>> Collect<T>(this IncrementalValuesProvider<T> source);
    }
}

// Syntax
namespace Microsoft.CodeAnalysis
{
    public abstract class SyntaxTree
    {
        public extern SyntaxNode GetRoot(CancellationToken cancellationToken);
        public abstract Text.SourceText GetText(CancellationToken cancellationToken);
    }

    public abstract class SyntaxNode
    {
        public extern SyntaxTree SyntaxTree { get; }
        public virtual extern string Language { get; }
        public extern SyntaxNode? Parent { get; }
        public extern int SpanStart { get; }
        public extern IEnumerable<SyntaxNode> ChildNodes();
        public extern IEnumerable<SyntaxNode> AncestorsAndSelf(bool ascendOutOfTrivia = true);
        public extern IEnumerable<SyntaxNode> DescendantNodes(Func<SyntaxNode, bool>? descendIntoChildren = null, bool descendIntoTrivia = false);
        public extern IEnumerable<SyntaxToken> DescendantTokens(Func<SyntaxNode, bool>? descendIntoChildren = null, bool descendIntoTrivia = false);
        public extern SyntaxToken FindToken(int position, bool findInsideTrivia = false);
    }

    public abstract class SyntaxReference
    {
        public abstract SyntaxTree SyntaxTree { get; }
        public abstract SyntaxNode GetSyntax(CancellationToken cancellationToken);
    }

    public readonly struct SyntaxToken
    {
        public extern string Text { get; }
        public extern string ValueText { get; }
        public extern SyntaxNode? Parent { get; }
        public extern int SpanStart { get; }
    }

    public readonly struct SyntaxTokenList : IEnumerable<SyntaxToken>
    {
        extern IEnumerator<SyntaxToken> IEnumerable<SyntaxToken>.GetEnumerator();
        extern IEnumerator IEnumerable.GetEnumerator();
    }

    public readonly struct SyntaxList<TNode> : IEnumerable<TNode>
        where TNode : SyntaxNode
    {
        public extern int Count { get; }
        extern IEnumerator<TNode> IEnumerable<TNode>.GetEnumerator();
        extern IEnumerator IEnumerable.GetEnumerator();
    }
}

// Symbols
namespace Microsoft.CodeAnalysis
{
    public abstract class Compilation
    {
        public virtual extern string Language { get; }
        public extern IAssemblySymbol Assembly { get; }
        public extern IModuleSymbol SourceModule { get; }
        public extern IEnumerable<SyntaxTree> SyntaxTrees { get; }
        public extern SemanticModel GetSemanticModel(SyntaxTree syntaxTree, bool ignoreAccessibility = false);
    }

    public abstract class SemanticModel;

    public static class ModelExtensions
    {
        public static extern ISymbol? GetDeclaredSymbol(this SemanticModel model, SyntaxNode declaration, CancellationToken cancellationToken);
        public static extern SymbolInfo GetSymbolInfo(this SemanticModel model, SyntaxNode node, CancellationToken cancellationToken);
        public static extern DataFlowAnalysis AnalyzeDataFlow(this SemanticModel model, SyntaxNode statementOrExpression);
    }

    public readonly struct SymbolInfo
    {
        public extern ISymbol? Symbol { get; }
    }

    public abstract class DataFlowAnalysis
    {
        public abstract ImmutableArray<ISymbol> CapturedInside { get; }
    }

    public abstract class AttributeData
    {
        public extern INamedTypeSymbol? AttributeClass { get; }
        public extern ImmutableArray<TypedConstant> ConstructorArguments { get; }
        public extern ImmutableArray<KeyValuePair<string, TypedConstant>> NamedArguments { get; }
    }

    public readonly struct TypedConstant
    {
        public extern TypedConstantKind Kind { get; }
        public extern object? Value { get; }
    }

    public enum TypedConstantKind
    {
        Array = 4,
    }

    public enum RefKind : byte;

    public class SymbolDisplayFormat;

    public enum Accessibility
    {
        Public = 6,
    }

    public enum TypeKind : byte
    {
        Interface = 7,
    }

    public interface ISymbol
    {
        string Name { get; }
        string MetadataName { get; }
        bool IsAbstract { get; }
        bool IsOverride { get; }
        bool IsVirtual { get; }
        bool IsSealed { get; }
        bool IsStatic { get; }
        Accessibility DeclaredAccessibility { get; }
        ISymbol OriginalDefinition { get; }
        ISymbol? ContainingSymbol { get; }
        INamedTypeSymbol? ContainingType { get; }
        INamespaceSymbol? ContainingNamespace { get; }
        ImmutableArray<SyntaxReference> DeclaringSyntaxReferences { get; }
        ImmutableArray<AttributeData> GetAttributes();
        string ToDisplayString(SymbolDisplayFormat? format = null);
    }

    public interface IAssemblySymbol : ISymbol
    {
        INamespaceSymbol GlobalNamespace { get; }
    }

    public interface IModuleSymbol : ISymbol
    {
        ImmutableArray<IAssemblySymbol> ReferencedAssemblySymbols { get; }
    }

    public interface INamespaceOrTypeSymbol : ISymbol
    {
        ImmutableArray<ISymbol> GetMembers();
        ImmutableArray<ISymbol> GetMembers(string name);
        ImmutableArray<INamedTypeSymbol> GetTypeMembers();
    }

    public interface INamespaceSymbol : INamespaceOrTypeSymbol
    {
        bool IsGlobalNamespace { get; }
    }

    public interface ITypeSymbol : INamespaceOrTypeSymbol
    {
        TypeKind TypeKind { get; }
        bool IsRecord { get; }
        bool IsValueType { get; }
        INamedTypeSymbol? BaseType { get; }
        ImmutableArray<INamedTypeSymbol> Interfaces { get; }
        ImmutableArray<INamedTypeSymbol> AllInterfaces { get; }
    }

    public interface INamedTypeSymbol : ITypeSymbol
    {
        IEnumerable<string> MemberNames { get; }
        ImmutableArray<ITypeParameterSymbol> TypeParameters { get; }
    }

    public interface ITypeParameterSymbol : ITypeSymbol;

    public interface IEventSymbol : ISymbol
    {
        ITypeSymbol Type { get; }
    }

    public interface IFieldSymbol : ISymbol
    {
        bool IsReadOnly { get; }
        ITypeSymbol Type { get; }
    }

    public interface IPropertySymbol : ISymbol
    {
        ITypeSymbol Type { get; }
    }

    public interface ILocalSymbol : ISymbol
    {
        ITypeSymbol Type { get; }
    }

    public interface IMethodSymbol : ISymbol
    {
        int Arity { get; }
        bool IsAsync { get; }
        ITypeSymbol ReturnType { get; }
        ISymbol? AssociatedSymbol { get; }
        IMethodSymbol? PartialImplementationPart { get; }
        ImmutableArray<IMethodSymbol> ExplicitInterfaceImplementations { get; }
        ImmutableArray<AttributeData> GetReturnTypeAttributes();
        ImmutableArray<IParameterSymbol> Parameters { get; }
    }

    public interface IParameterSymbol : ISymbol
    {
        RefKind RefKind { get; }
        ITypeSymbol Type { get; }
    }
}
