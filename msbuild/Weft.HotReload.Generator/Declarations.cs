using Microsoft.CodeAnalysis;

namespace Weft.HotReload.Generator;

/// <summary>All that a declaration says, without its code.</summary>
internal static class Declarations
{
    public static Digest AddDeclaration(this Digest digest, ISymbol symbol)
    {
        digest.Add(symbol.ToDisplayString()).Add(symbol.MetadataName).Add((ulong)symbol.DeclaredAccessibility);
        digest.Add(Bits(symbol.IsStatic, symbol.IsVirtual, symbol.IsOverride, symbol.IsAbstract, symbol.IsSealed));
        foreach (AttributeData attribute in Marks.AttributesOf(symbol))
        {
            digest.Add(attribute.ToString());
        }

        return symbol switch
        {
            IMethodSymbol method => digest.AddSignature(method),
            IFieldSymbol field => digest.Add(field.Type.ToDisplayString()).Add(Bits(field.IsReadOnly)),
            IPropertySymbol property => digest.Add(property.Type.ToDisplayString()),
            IEventSymbol @event => digest.Add(@event.Type.ToDisplayString()),
            INamedTypeSymbol type => digest.Add(type.BaseType?.ToDisplayString() ?? "").AddAll(type.Interfaces),
            _ => digest,
        };
    }

    /// <summary>Advice can be given an attribute of what the method overrides or implements.</summary>
    public static Digest AddInheritedAttributes(this Digest digest, IMethodSymbol method)
    {
        INamedTypeSymbol type = method.ContainingType!;
        IEnumerable<ISymbol> namesakes = Marks.Lineage(method.IsOverride ? type.BaseType : null).Concat(type.AllInterfaces)
            .SelectMany(it => it.GetMembers(method.Name));
        return namesakes.Concat(method.ExplicitInterfaceImplementations).Aggregate(digest, AddDeclaration);
    }

    private static Digest AddSignature(this Digest digest, IMethodSymbol method)
    {
        // The counts say whether an attribute is on the method, on its result or on a parameter.
        digest.Add(method.ReturnType.ToDisplayString()).Add((ulong)method.GetReturnTypeAttributes().Count());
        digest.Add(Bits(method.IsAsync, method.PartialImplementationPart is null));
        foreach (IParameterSymbol parameter in method.Parameters)
        {
            digest.Add(parameter.Name).Add(parameter.Type.ToDisplayString()).Add((ulong)parameter.RefKind);
            digest.Add((ulong)parameter.GetAttributes().Count());
        }

        return digest.AddAll(method.ExplicitInterfaceImplementations);
    }

    /// <summary>A host forwards to all that the interfaces of its mixins declare.</summary>
    public static Digest AddMixins(this Digest digest, INamedTypeSymbol host)
    {
        IEnumerable<INamedTypeSymbol> mixins = host.GetAttributes()
            .Where(attribute => attribute.AttributeClass?.Name == "MixinAttribute")
            .SelectMany(attribute => attribute.ConstructorArguments)
            .Select(argument => argument.Kind == TypedConstantKind.Array ? null : argument.Value)
            .OfType<INamedTypeSymbol>();
        return mixins.SelectMany(mixin => mixin.AllInterfaces).SelectMany(it => it.GetMembers()).Aggregate(digest, AddDeclaration);
    }

    private static Digest AddAll(this Digest digest, IEnumerable<ISymbol> symbols) =>
        symbols.Aggregate(digest, (all, symbol) => all.Add(symbol.ToDisplayString()));

    private static ulong Bits(params bool[] flags) => flags.Aggregate(0UL, (bits, flag) => (bits << 1) | (flag ? 1UL : 0));
}
