using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>Whether the source lets a value be null.</summary>
public enum NullState
{
    /// <summary>The code was compiled without nullable reference types.</summary>
    Oblivious,

    /// <summary>It is never null.</summary>
    NotNull,

    /// <summary>It can be null. So can a type parameter that nothing keeps from being a nullable type.</summary>
    Nullable,
}

/// <summary>The nullability of a field, a property, a parameter or a result: of its outer type, not of its type arguments.</summary>
public sealed class NullAnnotations
{
    internal NullAnnotations(ref Subject subject)
    {
        IReadOnlyList<int> states = subject.List<int>(Verb.Nullability);
        (Declared, Input, Output) = ((NullState)states[0], (NullState)states[1], (NullState)states[2]);
    }

    /// <summary>By the type alone: whether it has a <c>?</c>.</summary>
    public NullState Declared { get; }

    /// <summary>What may be put in, after <c>[AllowNull]</c> and <c>[DisallowNull]</c>.</summary>
    public NullState Input { get; }

    /// <summary>What may come out, after <c>[MaybeNull]</c> and <c>[NotNull]</c>.</summary>
    public NullState Output { get; }
}
