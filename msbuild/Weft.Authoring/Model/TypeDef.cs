using System.Reflection;
using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>A class, struct, interface, enum or delegate that the assembly declares.</summary>
public sealed class TypeDef : Definition
{
    internal TypeDef(Editor editor, Handle handle)
        : base(editor, handle)
    {
    }

    /// <summary>The namespace; for a nested type, that of the outermost one.</summary>
    public string Namespace => Get<string>("namespace");

    /// <summary>Visibility, and whether the type is an interface, abstract or sealed.</summary>
    public TypeAttributes Flags => (TypeAttributes)Get<int>("flags");

    /// <summary>Whether this is a struct or an enum.</summary>
    public bool IsValueType => Get<bool>("isValueType");

    /// <summary>Whether the compiler made this type, as it makes closures and state machines.</summary>
    public bool IsGenerated => Get<bool>("isGenerated");

    /// <summary>The type that this one is nested in, or null.</summary>
    public TypeDef? DeclaringType => Get<TypeDef?>("declaringType");

    /// <summary>The base class; null for an interface.</summary>
    public TypeRef? BaseType => Get<TypeRef?>("baseType");

    /// <summary>The interfaces that the type itself lists.</summary>
    public IReadOnlyList<TypeRef> Interfaces => List<TypeRef>("interfaces");

    /// <summary>The names of the type parameters, starting with those of the types around it.</summary>
    public IReadOnlyList<string> GenericParameters => List<string>("genericParameters");

    /// <summary>The type's own fields.</summary>
    public IReadOnlyList<FieldDef> Fields => List<FieldDef>("fields");

    /// <summary>The type's own methods, with its constructors and accessors.</summary>
    public IReadOnlyList<MethodDef> Methods => List<MethodDef>("methods");

    /// <summary>The type's own properties.</summary>
    public IReadOnlyList<PropertyDef> Properties => List<PropertyDef>("properties");

    /// <summary>The type's own events.</summary>
    public IReadOnlyList<EventDef> Events => List<EventDef>("events");

    /// <summary>Whether the type is, derives from or implements another, through referenced assemblies too.</summary>
    /// <param name="fullName">For example <c>System.Collections.Generic.IEnumerable`1</c>.</param>
    public bool Is(string fullName) => Get<bool>("is", NotNull(fullName, nameof(fullName)));

    /// <summary>Lists one more interface. <see cref="Definition.Add(FormattableString)"/> adds its members.</summary>
    /// <param name="type">IL text, such as <c>$"System.IDisposable"</c>.</param>
    public void AddInterface(FormattableString type) => Do("addInterface", NotNull(type, nameof(type)));
}
