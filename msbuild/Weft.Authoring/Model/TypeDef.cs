using System.Reflection;
using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>A class, struct, interface, enum or delegate.</summary>
public sealed class TypeDef : Definition
{
    internal TypeDef(Subject subject)
        : base(subject)
    {
    }

    /// <summary>The namespace; for a nested type, that of the outermost one, and only that can be set.</summary>
    public string Namespace
    {
        get => Subject.Get<string>(Verb.Namespace);
        set => Subject.Do(Verb.SetNamespace, NotNull(value, nameof(value)));
    }

    /// <summary>Visibility, and whether the type is an interface, abstract or sealed.</summary>
    public TypeAttributes Flags
    {
        get => (TypeAttributes)Subject.Get<int>(Verb.Flags);
        set => Subject.Do(Verb.SetFlags, value);
    }

    /// <summary>Whether this is a struct or an enum.</summary>
    public bool IsValueType => Subject.Get<bool>(Verb.IsValueType);

    /// <summary>Whether this is an interface.</summary>
    public bool IsInterface => (Flags & TypeAttributes.Interface) != 0;

    /// <summary>Whether this is an enum.</summary>
    public bool IsEnum => BaseType?.FullName == "System.Enum";

    /// <summary>Whether the type is declared public, whatever the types around it are.</summary>
    public bool IsPublic => Subject.Get<bool>(Verb.IsPublic);

    /// <summary>Whether the compiler made this type, as it makes closures and state machines.</summary>
    public bool IsGenerated => Subject.Get<bool>(Verb.IsGenerated);

    /// <summary>The type that this one is nested in, or null.</summary>
    public TypeDef? DeclaringType => Subject.Get<TypeDef?>(Verb.DeclaringType);

    /// <summary>The base class; null for an interface. After a change, each constructor must call one of the new base.</summary>
    public TypeRef? BaseType
    {
        get => Subject.Get<TypeRef?>(Verb.BaseType);
        set => Subject.Do(Verb.SetBaseType, NotNull(value, nameof(value)));
    }

    /// <summary>The interfaces that the type itself lists.</summary>
    public IReadOnlyList<TypeRef> Interfaces => Subject.List<TypeRef>(Verb.Interfaces);

    /// <summary>The names of the type parameters, starting with those of the types around it.</summary>
    public IReadOnlyList<string> GenericParameters => [.. TypeParameters.Select(parameter => parameter.Name)];

    /// <summary>The same, with their constraints and attributes.</summary>
    public IReadOnlyList<TypeParameterDef> TypeParameters => Subject.List<TypeParameterDef>(Verb.TypeParameters);

    /// <summary>The types that stand directly in this one.</summary>
    public IReadOnlyList<TypeDef> NestedTypes => Subject.List<TypeDef>(Verb.NestedTypes);

    /// <summary>The type's own fields.</summary>
    public IReadOnlyList<FieldDef> Fields => Subject.List<FieldDef>(Verb.Fields);

    /// <summary>The type's own methods, with its constructors and accessors.</summary>
    public IReadOnlyList<MethodDef> Methods => Subject.List<MethodDef>(Verb.Methods);

    /// <summary>The type's own properties.</summary>
    public IReadOnlyList<PropertyDef> Properties => Subject.List<PropertyDef>(Verb.Properties);

    /// <summary>The type's own events.</summary>
    public IReadOnlyList<EventDef> Events => Subject.List<EventDef>(Verb.Events);

    /// <summary>Lets a definition stand where a <see cref="TypeRef"/> is wanted; see <see cref="ToTypeRef"/>.</summary>
    public static implicit operator TypeRef(TypeDef type) => type?.ToTypeRef()!;

    /// <summary>The type as its own code names it: if it is generic, over its own type parameters.</summary>
    public TypeRef ToTypeRef() => Subject.Get<TypeRef>(Verb.Type);

    /// <inheritdoc cref="TypeRef.MakeGenericType"/>
    public TypeRef MakeGenericType(params TypeRef[] arguments) => ToTypeRef().MakeGenericType(arguments);

    /// <summary>One of the type's own methods, or null. <see cref="TypeRef.FindMethod(string, string[])"/> also finds inherited ones.</summary>
    /// <param name="name">The name in the metadata, such as <c>.ctor</c>.</param>
    /// <param name="parameterTypes">
    /// The <see cref="TypeRef.FullName"/> of each parameter's type, if need be with its type arguments:
    /// <c>System.Func`2&lt;!0, System.Int32&gt;</c>. Give none for the method without parameters, or else the only one of that name.
    /// </param>
    /// <exception cref="ArgumentException">Several overloads fit.</exception>
    public MethodDef? FindMethod(string name, params string[] parameterTypes) =>
        Overloads.Find(parameterTypes, overloads => overloads.Choose(Named(Methods, name), it => it.ParameterTypes, []));

    /// <summary>The same, by the types of the parameters themselves.</summary>
    public MethodDef? FindMethod(string name, TypeRef first, params TypeRef[] others) => FindMethod(name, Overloads.Names(first, others));

    /// <summary>One of the type's own fields, or null.</summary>
    public FieldDef? FindField(string name) => Named(Fields, name).FirstOrDefault();

    /// <summary>The first of the type's own properties with this name, or null.</summary>
    public PropertyDef? FindProperty(string name) => Named(Properties, name).FirstOrDefault();

    /// <summary>One of the type's own events, or null.</summary>
    public EventDef? FindEvent(string name) => Named(Events, name).FirstOrDefault();

    /// <summary>Whether the type is, derives from or implements another, through referenced assemblies too.</summary>
    /// <param name="fullName">For example <c>System.Collections.Generic.IEnumerable`1</c>.</param>
    public bool Is(string fullName) => Subject.Ask<bool>(Verb.Is, NotNull(fullName, nameof(fullName)));

    /// <summary>Lists one more interface. <see cref="Definition.Add(FormattableString)"/> adds its members.</summary>
    /// <param name="type">IL text, such as <c>$"System.IDisposable"</c>.</param>
    public void AddInterface(FormattableString type) => Subject.Do(Verb.AddInterface, NotNull(type, nameof(type)));

    /// <summary>Takes one of the <see cref="Interfaces"/> off the list. The methods that implemented it stay.</summary>
    /// <exception cref="ArgumentException">The type does not list it.</exception>
    public void RemoveInterface(TypeRef type) => Subject.Do(Verb.RemoveInterface, NotNull(type, nameof(type)));

    internal static IEnumerable<T> Named<T>(IReadOnlyList<T> members, string name)
        where T : MemberDef
    {
        NotNull(name, nameof(name));
        return members.Where(member => member.Name == name);
    }
}
