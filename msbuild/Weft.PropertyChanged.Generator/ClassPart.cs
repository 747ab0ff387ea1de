using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp.Syntax;

namespace Weft.PropertyChanged.Generator;

/// <summary>What is to be added to one class. It holds no symbol, so it compares equal from one edit to the next.</summary>
internal record struct ClassPart
{
    private const string Event = "PropertyChanged";

    /// <summary>A line for each declaration that leads to the class, outermost first, and one for the class.</summary>
    public string Declarations { get; private set; }

    public bool IsSealed { get; private set; }

    public string InvokerName { get; private set; }

    public bool NeedsNameInvoker { get; private set; }

    public bool NeedsArgumentsInvoker { get; private set; }

    /// <summary>Null if the class does not ask for the event, or has it.</summary>
    public static ClassPart? For(INamedTypeSymbol type, string invokerName, CancellationToken cancellation)
    {
        bool namesInterface = type.Interfaces.Any(IsInterface);
        if (type.IsStatic || !(namesInterface || HasAttribute(type)) || InheritsEvent(type) || DeclaresEvent(type, cancellation))
        {
            return null;
        }

        // Setters prefer an invoker that takes the arguments, and would pass by the class's own one that takes a name.
        bool needsNameInvoker = !DeclaresInvoker(type, invokerName, "System", "String");
        return new ClassPart
        {
            Declarations = DeclarationsOf(type) + (namesInterface ? "" : " : global::System.ComponentModel.INotifyPropertyChanged"),
            IsSealed = type.IsSealed,
            InvokerName = Identifier(invokerName),
            NeedsNameInvoker = needsNameInvoker,
            NeedsArgumentsInvoker =
                needsNameInvoker && !DeclaresInvoker(type, invokerName, "System.ComponentModel", "PropertyChangedEventArgs"),
        };
    }

    private static bool IsInterface(INamedTypeSymbol type) => Is(type, "System.ComponentModel", "INotifyPropertyChanged");

    private static bool HasAttribute(INamedTypeSymbol type) =>
        type.GetAttributes().Any(it => Is(it.AttributeClass, "PropertyChanged", "AddINotifyPropertyChangedInterfaceAttribute"));

    /// <summary>A base class with the attribute has no event yet, but gets one: here, or from the enhancer.</summary>
    private static bool InheritsEvent(INamedTypeSymbol type)
    {
        for (INamedTypeSymbol? parent = type.BaseType; parent?.BaseType is not null; parent = parent.BaseType)
        {
            if (parent.AllInterfaces.Any(IsInterface)
                || HasAttribute(parent)
                || parent.GetMembers(Event).Any(it => it is IEventSymbol { DeclaredAccessibility: Accessibility.Public, IsStatic: false }))
            {
                return true;
            }
        }

        return false;
    }

    // MemberNames spares the compiler from making every member's symbol, but lacks explicit implementations.
    private static bool DeclaresEvent(INamedTypeSymbol type, CancellationToken cancellation) =>
        type.MemberNames.Contains(Event)
        || type.DeclaringSyntaxReferences
            .Select(it => it.GetSyntax(cancellation))
            .OfType<TypeDeclarationSyntax>()
            .Any(part => part.Members.OfType<EventDeclarationSyntax>().Any(it => it.Identifier.ValueText == Event));

    private static bool DeclaresInvoker(INamedTypeSymbol type, string name, string parameterNamespace, string parameterType) =>
        type.MemberNames.Contains(name)
        && type.GetMembers(name).OfType<IMethodSymbol>().Any(method =>
            method.Arity == 0 && method.Parameters.Count() == 1 && Is(method.Parameters.First().Type, parameterNamespace, parameterType));

    private static bool Is(ITypeSymbol? type, string space, string name) =>
        type?.Name == name && type.ContainingType is null && string.Join(".", NamespacesOf(type)) == space;

    private static Stack<string> NamespacesOf(ISymbol symbol)
    {
        var names = new Stack<string>();
        for (INamespaceSymbol? space = symbol.ContainingNamespace; space is { IsGlobalNamespace: false }; space = space.ContainingNamespace)
        {
            names.Push(space.Name);
        }

        return names;
    }

    private static string DeclarationsOf(INamedTypeSymbol type)
    {
        string keyword = type.TypeKind == TypeKind.Interface ? "interface"
            : type.IsRecord ? (type.IsValueType ? "record struct" : "record")
            : type.IsValueType ? "struct"
            : "class";
        string parameters = string.Join(", ", type.TypeParameters.Select(it => Identifier(it.Name)));
        string own = $"partial {keyword} {Identifier(type.Name)}{(parameters.Length > 0 ? $"<{parameters}>" : "")}";
        if (type.ContainingType is INamedTypeSymbol outer)
        {
            return $"{DeclarationsOf(outer)}\n{own}";
        }

        string space = string.Join(".", NamespacesOf(type).Select(Identifier));
        return space.Length > 0 ? $"namespace {space}\n{own}" : own;
    }

    // No keyword of any version starts with a capital.
    private static string Identifier(string name) => name.Length > 0 && char.IsUpper(name[0]) ? name : "@" + name;
}
