using System.Globalization;
using System.Text.RegularExpressions;
using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>A type as a signature or an instruction names it, from this assembly or another.</summary>
public sealed class TypeRef : Element
{
    internal TypeRef(Subject subject) => Subject = subject;

    /// <summary>
    /// For example <c>System.Int32</c>, <c>System.String[]</c>, <c>System.Int32&amp;</c> or, without its arguments,
    /// <c>System.Collections.Generic.List`1</c>. Type parameters are <c>!0</c> of the type and <c>!!0</c> of the method.
    /// </summary>
    public string FullName => ToString();

    /// <summary>The type's declaration if the enhanced assembly has it, else null; see <see cref="Resolve"/>.</summary>
    public TypeDef? Definition => Subject.Get<TypeDef?>(Verb.Definition);

    /// <summary>The type arguments; none if the type is not generic.</summary>
    public IReadOnlyList<TypeRef> Arguments => Subject.List<TypeRef>(Verb.Arguments);

    /// <summary>What an array holds, or a reference or a pointer points at; otherwise null.</summary>
    public TypeRef? ElementType => Subject.Get<TypeRef?>(Verb.ElementType);

    /// <summary>Whether this is a struct, an enum or a number. False for a type parameter.</summary>
    public bool IsValueType => Subject.Get<bool>(Verb.IsValueType);

    /// <summary>Whether this is the type of a <c>ref</c>, <c>in</c> or <c>out</c> value.</summary>
    public bool IsByRef => Shape == Shape.ByRef;

    /// <summary>Whether this is an array, of any rank.</summary>
    public bool IsArray => Shape == Shape.Array;

    /// <summary>Whether this is an unmanaged pointer, to data or to a function.</summary>
    public bool IsPointer => Shape == Shape.Pointer;

    /// <summary>Whether this is a type parameter, of a type or of a method.</summary>
    public bool IsTypeParameter => Shape == Shape.Parameter;

    /// <summary>The base class, with this type's arguments put in; null where <see cref="Resolve"/> has none.</summary>
    public TypeRef? BaseType => Subject.Get<TypeRef?>(Verb.BaseType);

    internal override Subject Subject { get; }

    private Shape Shape => (Shape)Subject.Get<int>(Verb.Shape);

    /// <summary>The declaration in whatever assembly, read-only if that is another.</summary>
    /// <returns>Null for an array, a reference, a pointer or a type parameter.</returns>
    /// <exception cref="InvalidOperationException">That assembly is not among the references, or lacks the type.</exception>
    public TypeDef? Resolve() => Subject.Get<TypeDef?>(Verb.Resolve);

    /// <summary>Whether the type is, derives from or implements another, through referenced assemblies too.</summary>
    /// <param name="fullName">For example <c>System.IDisposable</c>.</param>
    public bool Is(string fullName) => Subject.Ask<bool>(Verb.Is, NotNull(fullName, nameof(fullName)));

    /// <summary>A method of the type or of the nearest type that it inherits one from, ready to be called; or null.</summary>
    /// <param name="name">The name in the metadata. Only the type itself is searched for <c>.ctor</c>.</param>
    /// <param name="parameterTypes">
    /// The <see cref="FullName"/> of each parameter's type, with type arguments put in. Give none for the only method of
    /// that name, or else the one without parameters.
    /// </param>
    /// <exception cref="ArgumentException">Several overloads fit.</exception>
    public MemberRef? FindMethod(string name, params string[] parameterTypes)
    {
        // Only the method that is chosen may add to the assembly's references.
        TypeDef? definition = Resolve();
        MethodDef? own = Overloads.Choose(
            [.. TypeDef.Named(definition?.Methods ?? [], name)], parameterTypes, method => method.Parameters.Select(it => NameHere(it.Type)));
        if (own is not null || definition is null || name == ".ctor")
        {
            return own?.On(this);
        }

        // Compilers list every interface that an interface inherits.
        IEnumerable<MethodDef> inherited = (definition.IsInterface ? definition.Interfaces : []).SelectMany(it => it.Resolve()!.Methods);
        MemberRef[] named = [.. inherited.Where(method => method.Name == name).Select(method => method.On(this))];
        return Overloads.Choose(named, parameterTypes, method => method.ParameterTypes.Select(it => it.FullName))
            ?? BaseType?.FindMethod(name, parameterTypes);
    }

    /// <summary>A field of the type or of its nearest base class that has one, ready to be used; or null.</summary>
    public MemberRef? FindField(string name) => Resolve()?.FindField(name)?.On(this) ?? BaseType?.FindField(name);

    /// <summary>This generic type with other type arguments, or with its first.</summary>
    /// <exception cref="ArgumentException">The type has another number of type parameters.</exception>
    public TypeRef MakeGenericType(params TypeRef[] arguments) =>
        Subject.Ask<TypeRef>(Verb.Instantiate, NoneNull(arguments, nameof(arguments)));

    /// <summary>An array of this type, with one dimension.</summary>
    public TypeRef MakeArrayType() => Subject.Get<TypeRef>(Verb.MakeArray);

    /// <summary>A <c>ref</c> to this type.</summary>
    public TypeRef MakeByRefType() => Subject.Get<TypeRef>(Verb.MakeByRef);

    /// <summary>The full name of a type from a member's signature, with this type's arguments put in.</summary>
    private string NameHere(TypeRef declared) => Regex.Replace(declared.FullName, "^![0-9]+", parameter =>
        Arguments.ElementAtOrDefault(int.Parse(parameter.Value.Substring(1), CultureInfo.InvariantCulture))?.FullName ?? parameter.Value);
}
