using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>One use of an attribute.</summary>
public sealed class AttributeUse : Element
{
    private Subject subject;

    internal AttributeUse(Subject subject) => this.subject = subject;

    /// <summary>The attribute's class.</summary>
    public TypeRef Type => Subject.Get<TypeRef>(Verb.Type);

    /// <summary>The constructor that the use calls.</summary>
    public MemberRef Constructor => Subject.Get<MemberRef>(Verb.Constructor);

    /// <summary>What the attribute is on; null for the module, an interface in a type's list, or a constraint.</summary>
    public Definition? Target => Subject.Get<Definition?>(Verb.Target);

    /// <summary>
    /// The constructor's arguments. Each is null, a string, a <c>bool</c>, a <c>char</c>, a number (an enum's too), a
    /// <see cref="TypeRef"/> for a <c>typeof</c>, or an <c>object[]</c> of those for an array.
    /// </summary>
    public IReadOnlyList<object?> Arguments => Subject.AskList<object?>(Verb.Arguments);

    /// <summary>The properties and fields that the use sets, with values as in <see cref="Arguments"/>.</summary>
    public IReadOnlyDictionary<string, object?> NamedArguments
    {
        get
        {
            var named = new Dictionary<string, object?>();
            foreach (object?[] pair in Subject.AskList<object?[]>(Verb.NamedArguments))
            {
                named[(string)pair[0]!] = pair[1];
            }

            return named;
        }
    }

    internal override ref Subject Subject => ref subject;

    /// <summary>Takes the attribute off, so that reflection need not load the assembly that declares it.</summary>
    public void Remove() => Subject.Do(Verb.Remove);
}
