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

// Generators
namespace Microsoft.CodeAnalysis
{
    [AttributeUsage(AttributeTargets.Class)]
    public sealed class GeneratorAttribute : Attribute;

    public interface IIncrementalGenerator
    {
        void Initialize(IncrementalGeneratorInitializationContext context);
    }

    public readonly struct IncrementalGeneratorInitializationContext
    {
        public extern IncrementalValueProvider<Compilation> CompilationProvider { get; }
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
    }

    public abstract class SyntaxNode
    {
        public extern SyntaxTree SyntaxTree { get; }
    }

    public abstract class SyntaxReference
    {
        public abstract SyntaxNode GetSyntax(CancellationToken cancellationToken);
    }

    public readonly struct SyntaxToken
    {
        public extern string ValueText { get; }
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
        public extern IEnumerable<SyntaxTree> SyntaxTrees { get; }
        public extern SemanticModel GetSemanticModel(SyntaxTree syntaxTree, bool ignoreAccessibility = false);
    }

    public abstract class SemanticModel;

    public static class ModelExtensions
    {
        public static extern ISymbol? GetDeclaredSymbol(this SemanticModel model, SyntaxNode declaration, CancellationToken cancellationToken);
    }

    public abstract class AttributeData
    {
        public extern INamedTypeSymbol? AttributeClass { get; }
    }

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
        bool IsSealed { get; }
        bool IsStatic { get; }
        Accessibility DeclaredAccessibility { get; }
        INamedTypeSymbol? ContainingType { get; }
        INamespaceSymbol? ContainingNamespace { get; }
        ImmutableArray<SyntaxReference> DeclaringSyntaxReferences { get; }
        ImmutableArray<AttributeData> GetAttributes();
    }

    public interface INamespaceOrTypeSymbol : ISymbol
    {
        ImmutableArray<ISymbol> GetMembers(string name);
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

    public interface IEventSymbol : ISymbol;

    public interface IMethodSymbol : ISymbol
    {
        int Arity { get; }
        ImmutableArray<IParameterSymbol> Parameters { get; }
    }

    public interface IParameterSymbol : ISymbol
    {
        ITypeSymbol Type { get; }
    }
}
