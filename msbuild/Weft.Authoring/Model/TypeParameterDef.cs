using System.Reflection;
using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>A type parameter of a type or a method. In IL text it is that type: <c>!0</c> or <c>!!0</c>.</summary>
public sealed class TypeParameterDef : Definition
{
    internal TypeParameterDef(Subject subject)
        : base(subject)
    {
    }

    /// <summary>Variance, and the constraints <c>class</c>, <c>struct</c> and <c>new()</c>.</summary>
    public GenericParameterAttributes Flags
    {
        get => (GenericParameterAttributes)Subject.Get<int>(Verb.Flags);
        set => Subject.Do(Verb.SetFlags, value);
    }

    /// <summary>The parameter as a type.</summary>
    public TypeRef Type => Subject.Get<TypeRef>(Verb.Type);

    /// <summary>The types that an argument must derive from or implement.</summary>
    public IReadOnlyList<TypeRef> Constraints => Subject.List<TypeRef>(Verb.Constraints);

    /// <summary>Whether a constraint says that every argument is, derives from or implements a type.</summary>
    /// <param name="fullName">For example <c>System.IDisposable</c>.</param>
    public bool Is(string fullName) => NotNull(fullName, nameof(fullName)) == "System.Object" || Bounds().Any(it => it.Is(fullName));

    /// <summary>A method of one of the constraints, or null. Call it on the value's address, after <c>constrained.</c></summary>
    /// <inheritdoc cref="TypeRef.FindMethod(string, string[])"/>
    public MemberRef? FindMethod(string name, params string[] parameterTypes) => Overloads.Find(
        parameterTypes, overloads => Bounds().Select(it => it.FindMethod(name, overloads)).FirstOrDefault(it => it is not null));

    /// <summary>Adds to the <see cref="Constraints"/>, unless the type is among them.</summary>
    public void AddConstraint(TypeRef type) => Subject.Do(Verb.AddConstraint, NotNull(type, nameof(type)));

    /// <summary>Removes one of the <see cref="Constraints"/>.</summary>
    /// <exception cref="ArgumentException">The type is not among them.</exception>
    public void RemoveConstraint(TypeRef type) => Subject.Do(Verb.RemoveConstraint, NotNull(type, nameof(type)));

    /// <summary>The constraints, with those of each that is a type parameter itself.</summary>
    private IEnumerable<TypeRef> Bounds()
    {
        Definition owner = Subject.Get<Definition>(Verb.Target);
        List<TypeRef> all = [.. Constraints];
        for (int index = 0; index < all.Count; index++)
        {
            all.AddRange([.. (all[index].ResolveTypeParameter(owner)?.Constraints ?? []).Except(all)]);
        }

        return all.Where(it => !it.IsTypeParameter);
    }
}
