using Microsoft.CodeAnalysis;

namespace Weft.HotReload.Generator;

/// <summary>What can decide Weft's work within a type or a member.</summary>
[Flags]
internal enum Reach
{
    None = 0,

    /// <summary>Its own declaration.</summary>
    Itself = 1,

    /// <summary>The declaration of each member.</summary>
    Members = 2,

    /// <summary>The lambdas and local functions in each.</summary>
    Functions = 4,

    /// <summary>Fields, properties, events and the code of constructors.</summary>
    Data = 8,

    /// <summary>Fields, properties, events and the methods that hear of changes.</summary>
    Notifying = 16,

    /// <summary>Each body that awaits.</summary>
    Awaits = 32,

    /// <summary>Each body.</summary>
    Bodies = 64,

    /// <summary>Overrides and implementations.</summary>
    Heirs = 128,
}

/// <summary>Knows the attributes that Weft reads. They go by their names, since a project may declare those of an add-in itself.</summary>
internal sealed class Marks(Plan plan)
{
    private readonly Dictionary<ISymbol, Reach> byClass = [];
    private readonly Dictionary<ISymbol, Reach> bequests = [];

    public static string NameOf(INamedTypeSymbol type)
    {
        string name = type.Name;
        for (ISymbol? outer = type.ContainingSymbol; outer is INamedTypeSymbol or INamespaceSymbol { IsGlobalNamespace: false }; outer = outer.ContainingSymbol)
        {
            name = $"{outer.Name}.{name}";
        }

        return name;
    }

    /// <summary>With those of a method's parameters and result, and of its property or event.</summary>
    public static IEnumerable<AttributeData> AttributesOf(ISymbol symbol) => symbol is IMethodSymbol method
        ? method.GetAttributes()
            .Concat(method.GetReturnTypeAttributes())
            .Concat(method.Parameters.SelectMany(parameter => parameter.GetAttributes()))
            .Concat(method.AssociatedSymbol?.GetAttributes() ?? Enumerable.Empty<AttributeData>())
        : symbol.GetAttributes();

    public static object? Named(AttributeData attribute, string name) => attribute.NamedArguments
        .Where(it => it.Key == name && it.Value.Kind != TypedConstantKind.Array).Select(it => it.Value.Value).FirstOrDefault();

    public static IEnumerable<INamedTypeSymbol> Lineage(INamedTypeSymbol? type)
    {
        for (; type is not null; type = type.BaseType)
        {
            yield return type;
        }
    }

    /// <summary>For any edit to such a type, the compiler makes a new one, which Weft has never seen.</summary>
    public static bool IsReplacedWhenEdited(INamedTypeSymbol type) =>
        Lineage(type).SelectMany(it => it.GetAttributes()).Any(it => it.AttributeClass?.Name == "CreateNewOnMetadataUpdateAttribute");

    public static bool IsAspect(INamedTypeSymbol type) => Lineage(type).Any(it => it.Name == "AspectAttribute" && RootOf(it) == "Weft");

    public static bool IsInAspect(ISymbol member) => member.ContainingType is INamedTypeSymbol type && (IsAspect(type) || IsInAspect(type));

    /// <summary>
    /// Weft removes the attributes of an add-in, whose assembly is not there at run time. The compiler would put them back
    /// with the method, and reflection on its whole class would then throw.
    /// </summary>
    public bool HasRemovedAttribute(ISymbol member) =>
        AttributesOf(member).Any(it => OfClass(it.AttributeClass) != Reach.None && !IsAspect(it.AttributeClass!) && RootOf(it.AttributeClass!) != "Weft");

    public Reach Of(ISymbol symbol) => AttributesOf(symbol).Aggregate(Reach.None, (all, it) => all | OfClass(it.AttributeClass));

    public Reach OfClass(INamedTypeSymbol? attribute)
    {
        if (attribute is null)
        {
            return Reach.None;
        }

        return byClass.TryGetValue(attribute, out Reach known) ? known : byClass[attribute] = Classify(attribute);
    }

    /// <summary>What a type gets from its base classes and interfaces, in this project or in others.</summary>
    public Reach Inherited(INamedTypeSymbol type) =>
        Lineage(type.BaseType).Concat(type.AllInterfaces).Aggregate(Reach.None, (all, it) => all | Bequest((INamedTypeSymbol)it.OriginalDefinition));

    /// <summary>Whether a class may be enhanced for having this type as an attribute, as a base class or as an interface.</summary>
    public bool Enhances(INamedTypeSymbol type) =>
        (Lineage(type).Any(it => it.Name == nameof(Attribute)) ? OfClass(type) : Bequest(type) | Inherited(type)) != Reach.None;

    private static Reach Classify(INamedTypeSymbol attribute) => (RootOf(attribute), attribute.Name) switch
    {
        _ when IsAspect(attribute) => Reach.Itself | Reach.Members,
        ("Weft", "TraceAttribute") => Reach.Itself | Reach.Members | Reach.Functions,
        ("Weft", "MixinAttribute") or ("NullGuard", _) => Reach.Itself | Reach.Members,
        ("Weft", "PersistentAttribute") => Reach.Itself | Reach.Data,
        ("PropertyChanged", "AddINotifyPropertyChangedInterfaceAttribute") => Reach.Itself | Reach.Notifying,
        ("Fody", "ConfigureAwaitAttribute") => Reach.Itself | Reach.Awaits,
        (_, "TimeAttribute") => Reach.Itself | Reach.Members | Reach.Bodies,
        ("Weft" or "PropertyChanged" or "MethodTimer", _) => Reach.Itself,
        _ => Reach.None,
    };

    private static string RootOf(INamedTypeSymbol type)
    {
        string root = "";
        for (INamespaceSymbol? space = type.ContainingNamespace; space is { IsGlobalNamespace: false }; space = space.ContainingNamespace)
        {
            root = space.Name;
        }

        return root;
    }

    private static bool IsHandedDown(AttributeData use) => use.AttributeClass is INamedTypeSymbol aspect && IsAspect(aspect)
        && Lineage(aspect).SelectMany(it => it.GetAttributes()).Append(use).Any(it => Named(it, "Inherit") is true);

    private Reach Bequest(INamedTypeSymbol type)
    {
        if (bequests.TryGetValue(type, out Reach reach))
        {
            return reach;
        }

        if (RootOf(type) == "System")
        {
            return bequests[type] = plan.Notifies && type.Name == "INotifyPropertyChanged" ? Reach.Notifying : Reach.None;
        }

        reach = Of(type) & (Reach.Data | Reach.Notifying);
        reach |= plan.DataTypes.Contains(NameOf(type)) ? Reach.Data : Reach.None;
        reach |= type.GetAttributes().Any(IsHandedDown) ? type.TypeKind == TypeKind.Interface ? Reach.Heirs : Reach.Members : Reach.None;
        reach |= type.GetMembers().SelectMany(AttributesOf).Any(IsHandedDown) ? Reach.Heirs : Reach.None;
        return bequests[type] = reach;
    }
}
