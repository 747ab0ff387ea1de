using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>A type as a signature or an instruction names it, from this assembly or another.</summary>
public sealed class TypeRef : Element
{
    private Subject subject;

    internal TypeRef(Subject subject) => this.subject = subject;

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

    internal override ref Subject Subject => ref subject;

    private Shape Shape => (Shape)Subject.Get<int>(Verb.Shape);

    /// <summary>The declaration in whatever assembly, read-only if that is another.</summary>
    /// <returns>Null for an array, a reference, a pointer or a type parameter.</returns>
    /// <exception cref="InvalidOperationException">That assembly is not among the references, or lacks the type.</exception>
    public TypeDef? Resolve() => Subject.Get<TypeDef?>(Verb.Resolve);

    /// <summary>The declaration of a type parameter, with its constraints. <c>!0</c> alone does not say whose it is.</summary>
    /// <param name="user">The type, member or parameter in whose declaration or code this stands.</param>
    /// <returns>Null if this is no type parameter.</returns>
    /// <exception cref="ArgumentException">There is no such type parameter there.</exception>
    public TypeParameterDef? ResolveTypeParameter(Definition user)
    {
        if (!IsTypeParameter)
        {
            return null;
        }

        IEnumerable<TypeParameterDef> inScope = NotNull(user, nameof(user)) switch
        {
            ParameterDef parameter => [.. parameter.Method.TypeParameters, .. parameter.Method.DeclaringType.TypeParameters],
            MethodDef method => [.. method.TypeParameters, .. method.DeclaringType.TypeParameters],
            MemberDef member => member.DeclaringType.TypeParameters,
            TypeDef type => type.TypeParameters,
            _ => [],
        };
        return inScope.FirstOrDefault(it => it.Type == this)
            ?? throw new ArgumentException($"{user} has no type parameter {this}. Pass the type or the member that names it.");
    }

    /// <summary>
    /// Whether the type is, derives from or implements another, through referenced assemblies too. For the constraints
    /// of a type parameter, ask the result of <see cref="ResolveTypeParameter"/>.
    /// </summary>
    /// <param name="fullName">For example <c>System.IDisposable</c>.</param>
    public bool Is(string fullName) => Subject.Ask<bool>(Verb.Is, NotNull(fullName, nameof(fullName)));

    /// <summary>A method of the type or of the nearest type that it inherits one from, ready to be called; or null.</summary>
    /// <param name="name">The name in the metadata. Only the type itself is searched for <c>.ctor</c>.</param>
    /// <param name="parameterTypes">
    /// The <see cref="FullName"/> of each parameter's type, with this type's arguments put in. Where overloads differ
    /// only in type arguments, add those: <c>System.Func`2&lt;!!0, System.Int32&gt;</c>. Give none for the method without
    /// parameters, or else the only one of that name.
    /// </param>
    /// <exception cref="ArgumentException">Several overloads fit.</exception>
    /// <exception cref="InvalidOperationException">This is a type parameter; see <see cref="ResolveTypeParameter"/>.</exception>
    public MemberRef? FindMethod(string name, params string[] parameterTypes) => IsTypeParameter
        ? throw new InvalidOperationException(
            $"{this} is a type parameter, whose methods depend on whose it is. Where IsTypeParameter is true, call FindMethod on the result of ResolveTypeParameter.")
        : Overloads.Find(parameterTypes, overloads => FindMethod(name, overloads));

    /// <summary>The same, by the types of the parameters themselves.</summary>
    /// <exception cref="InvalidOperationException">This is a type parameter; see <see cref="ResolveTypeParameter"/>.</exception>
    public MemberRef? FindMethod(string name, TypeRef first, params TypeRef[] others) => FindMethod(name, Overloads.Names(first, others));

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

    internal MemberRef? FindMethod(string name, Overloads overloads)
    {
        // Only the method that is chosen may add to the assembly's references.
        TypeDef? definition = Resolve();
        MethodDef? own = overloads.Choose(TypeDef.Named(definition?.Methods ?? [], name), it => it.ParameterTypes, Arguments);
        if (own is not null || definition is null || name == ".ctor")
        {
            return own?.On(this);
        }

        // Compilers list every interface that an interface inherits.
        IEnumerable<MethodDef> inherited = (definition.IsInterface ? definition.Interfaces : []).SelectMany(it => it.Resolve()!.Methods);
        return overloads.Choose(inherited.Where(it => it.Name == name).Select(it => it.On(this)), it => it.ParameterTypes, [])
            ?? BaseType?.FindMethod(name, overloads);
    }
}
