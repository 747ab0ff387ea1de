using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>The assembly, or something that it declares.</summary>
public abstract class Definition : Element
{
    private protected Definition(Editor editor, Handle handle)
        : base(editor, handle)
    {
    }

    /// <summary>The name in the metadata, such as <c>Cart`1</c>, <c>.ctor</c> or <c>get_Total</c>.</summary>
    public string Name => Get<string>("name");

    /// <summary>
    /// For a type, the name that reflection gives it: <c>Shop.Cart`1+Line</c>. For a member, the name that Weft's trace
    /// and patterns use: <c>Shop.Cart.Line.get_Total</c>.
    /// </summary>
    public string FullName => ToString();

    /// <summary>The custom attributes.</summary>
    public IReadOnlyList<AttributeUse> Attributes => List<AttributeUse>("attributes");

    /// <summary>The first attribute of a type, or null.</summary>
    /// <param name="fullName">For example <c>System.ObsoleteAttribute</c>.</param>
    public AttributeUse? FindAttribute(string fullName) =>
        Get<AttributeUse?>("findAttribute", NotNull(fullName, nameof(fullName)));

    /// <summary>
    /// Adds declarations: <c>.custom</c> to anything, <c>.class</c> to the assembly or a type, and <c>.field</c>,
    /// <c>.method</c>, <c>.property</c> and <c>.event</c> to a type. An attribute that allows one use takes the place of
    /// an earlier one. No type or member is replaced; see <see cref="MethodDef.ReplaceBody"/>.
    /// </summary>
    /// <param name="il">IL text; see <see cref="Il"/>.</param>
    /// <exception cref="ArgumentException">
    /// The text is not valid, or declares a type or a member that exists. The run has then failed.
    /// </exception>
    public void Add(FormattableString il) => Do("add", NotNull(il, nameof(il)));

    /// <summary>Adds declarations as <see cref="Add(FormattableString)"/> does, and returns one.</summary>
    /// <typeparam name="T">The kind of declaration, of which the text must have exactly one at its top level.</typeparam>
    /// <param name="il">IL text; see <see cref="Il"/>.</param>
    public T Add<T>(FormattableString il)
        where T : Definition
    {
        T[] added = [.. List<Definition>("add", NotNull(il, nameof(il))).OfType<T>()];
        return added.Length == 1
            ? added[0]
            : throw new ArgumentException($"The text must declare one {typeof(T).Name}, but has {added.Length}.");
    }

    /// <summary>Fails the build with an error at this definition's source line. The enhancer runs on.</summary>
    /// <param name="code">A code of your own, such as <c>SHOP001</c>.</param>
    /// <param name="message">The cause and the cure.</param>
    public void ReportError(string code, string message) => Do("error", code, message);

    /// <summary>Warns at this definition's source line. <c>NoWarn</c> and warnings-as-errors apply.</summary>
    /// <param name="code">A code of your own, such as <c>SHOP001</c>.</param>
    /// <param name="message">The cause and the cure.</param>
    public void ReportWarning(string code, string message) => Do("warning", code, message);
}
