[assembly: System.Reflection.AssemblyVersion("4.0.0.0")]

namespace Microsoft.CodeAnalysis.CSharp
{
    public enum LanguageVersion
    {
        CSharp8 = 800,
    }

    public sealed class CSharpCompilation : Compilation
    {
        public extern LanguageVersion LanguageVersion { get; }
    }
}

namespace Microsoft.CodeAnalysis.CSharp.Syntax
{
    public sealed class CompilationUnitSyntax : SyntaxNode
    {
        public extern SyntaxList<MemberDeclarationSyntax> Members { get; }
    }

    public abstract class MemberDeclarationSyntax : SyntaxNode
    {
        public abstract SyntaxList<AttributeListSyntax> AttributeLists { get; }
        public abstract SyntaxTokenList Modifiers { get; }
    }

    public abstract class BaseNamespaceDeclarationSyntax : MemberDeclarationSyntax
    {
        public abstract SyntaxList<MemberDeclarationSyntax> Members { get; }
    }

    public abstract class BaseTypeDeclarationSyntax : MemberDeclarationSyntax
    {
        public abstract BaseListSyntax? BaseList { get; }
    }

    public abstract class TypeDeclarationSyntax : BaseTypeDeclarationSyntax
    {
        public abstract SyntaxList<MemberDeclarationSyntax> Members { get; }
    }

    public abstract class ClassDeclarationSyntax : TypeDeclarationSyntax;

    public abstract class EventDeclarationSyntax : MemberDeclarationSyntax
    {
        public extern SyntaxToken Identifier { get; }
    }

    public sealed class AttributeListSyntax : SyntaxNode;

    public sealed class BaseListSyntax : SyntaxNode;
}
