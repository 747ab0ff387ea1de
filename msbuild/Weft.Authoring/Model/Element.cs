using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>
/// A part of an assembly. Each part has one object, so <c>==</c> compares them. After <see cref="Enhancer.Enhance"/> has
/// returned, using one throws <see cref="InvalidOperationException"/>.
/// </summary>
public abstract class Element
{
    private protected Element()
    {
    }

    internal abstract ref Subject Subject { get; }

    private protected virtual string Text => Subject.Get<string>(Verb.Text);

    /// <summary>The full name, or for an instruction its opcode and operand.</summary>
    public sealed override string ToString() => Text;

    internal static T NotNull<T>(T? argument, string name) => argument ?? throw new ArgumentNullException(name);

    private protected static object[] NoneNull(TypeRef[] types, string name) =>
        Array.ConvertAll(NotNull(types, name), object (type) => NotNull(type, name));
}
