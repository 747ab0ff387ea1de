using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>A field or a method as an instruction names it, from this assembly or another.</summary>
public sealed class MemberRef : Element
{
    private Subject subject;

    internal MemberRef(Subject subject) => this.subject = subject;

    /// <summary>The name in the metadata.</summary>
    public string Name => Subject.Get<string>(Verb.Name);

    /// <summary>For example <c>System.DateTime.get_Now</c>, or <c>System.Collections.Generic.List`1.Add</c>.</summary>
    public string FullName => ToString();

    /// <summary>Whether this is a field, and not a method.</summary>
    public bool IsField => Subject.Get<bool>(Verb.IsField);

    /// <summary>The type arguments of a generic method. Those of its type are in <see cref="DeclaringType"/>.</summary>
    public IReadOnlyList<TypeRef> Arguments => Subject.List<TypeRef>(Verb.Arguments);

    /// <summary>The type on which the instruction names the member.</summary>
    public TypeRef DeclaringType => Subject.Get<TypeRef>(Verb.DeclaringType);

    /// <summary>The field's type or the method's result, with type arguments put in.</summary>
    public TypeRef Type => Subject.Get<TypeRef>(Verb.Type);

    /// <summary>The types of the method's parameters, with type arguments put in; none for a field.</summary>
    public IReadOnlyList<TypeRef> ParameterTypes => Subject.List<TypeRef>(Verb.ParameterTypes);

    /// <summary>The member's declaration if the enhanced assembly has it, else null; see <see cref="Resolve"/>.</summary>
    public MemberDef? Definition => Subject.Get<MemberDef?>(Verb.Definition);

    internal override ref Subject Subject => ref subject;

    /// <summary>The declaration in whatever assembly, read-only if that is another. Null for a method of an array.</summary>
    /// <exception cref="InvalidOperationException">That assembly is not among the references, or lacks the member.</exception>
    public MemberDef? Resolve() => Subject.Get<MemberDef?>(Verb.Resolve);

    /// <summary>Names the member on an instance of its generic type, or on a type that inherits from one.</summary>
    /// <param name="type">For example <c>List&lt;int&gt;</c>, or a class that derives from it.</param>
    /// <exception cref="ArgumentException">The type does not have the member.</exception>
    public MemberRef On(TypeRef type) => Subject.Ask<MemberRef>(Verb.On, NotNull(type, nameof(type)));

    /// <summary>Names an instance of a generic method. For one of a generic type of another assembly, call <see cref="On"/> first.</summary>
    /// <exception cref="ArgumentException">The method has another number of type parameters.</exception>
    public MemberRef MakeGenericMethod(params TypeRef[] arguments) =>
        Subject.Ask<MemberRef>(Verb.Instantiate, NoneNull(arguments, nameof(arguments)));
}
