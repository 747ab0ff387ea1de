using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>One use of an attribute.</summary>
public sealed class AttributeUse : Element
{
    internal AttributeUse(Editor editor, Handle handle)
        : base(editor, handle)
    {
    }

    /// <summary>The attribute's class.</summary>
    public TypeRef Type => Get<TypeRef>("type");

    /// <summary>
    /// The constructor's arguments. Each is null, a string, a <c>bool</c>, a <c>char</c>, a number (an enum's too), a
    /// <see cref="TypeRef"/> for a <c>typeof</c>, or an <c>object[]</c> of those for an array.
    /// </summary>
    public IReadOnlyList<object?> Arguments => List<object?>("arguments");

    /// <summary>The properties and fields that the use sets, with values as in <see cref="Arguments"/>.</summary>
    public IReadOnlyDictionary<string, object?> NamedArguments
    {
        get
        {
            var named = new Dictionary<string, object?>();
            foreach (object?[] pair in List<object?[]>("namedArguments"))
            {
                named[(string)pair[0]!] = pair[1];
            }

            return named;
        }
    }

    /// <summary>Takes the attribute off, so that reflection need not load the assembly that declares it.</summary>
    public void Remove() => Do("remove");
}
