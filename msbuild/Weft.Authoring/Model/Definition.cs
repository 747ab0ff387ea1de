using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>
/// An assembly, or something that it declares. A change takes effect at once. One that is refused throws, and has
/// failed the run even if the exception is caught.
/// </summary>
public abstract class Definition : Element
{
    private Subject subject;

    private protected Definition(Subject subject) => this.subject = subject;

    /// <summary>
    /// The name in the metadata, such as <c>Cart`1</c>, <c>.ctor</c> or <c>get_Total</c>. This assembly's instructions
    /// and attributes follow a new name, and so does a backing field. Overrides and accessors do not: rename each.
    /// </summary>
    public string Name
    {
        get => Subject.Get<string>(Verb.Name);
        set => Subject.Do(Verb.SetName, NotNull(value, nameof(value)));
    }

    /// <summary>
    /// For a type, the name that reflection gives it: <c>Shop.Cart`1+Line</c>. For a member, the name that Weft's trace
    /// and patterns use: <c>Shop.Cart.Line.get_Total</c>.
    /// </summary>
    public string FullName => ToString();

    /// <summary>The custom attributes.</summary>
    public IReadOnlyList<AttributeUse> Attributes => Subject.List<AttributeUse>(Verb.Attributes);

    /// <summary>The assembly that declares this.</summary>
    public AssemblyDef Assembly => Subject.Get<AssemblyDef>(Verb.Assembly);

    /// <summary>Whether this belongs to another assembly than the one being enhanced, so that any edit throws.</summary>
    public bool IsReadOnly => Subject.Handle.Library != 0;

    /// <summary>Whether this, or what held it, has been removed, so that any use but <see cref="Remove"/> throws.</summary>
    public bool IsRemoved => Subject.Get<bool>(Verb.IsRemoved);

    /// <summary>
    /// Where a diagnostic would point, or null without a PDB. That has lines only for code, so a type or a field gets the
    /// first line of code in the type.
    /// </summary>
    public SourcePosition? Source => SourcePosition.From(Subject.Get<object?>(Verb.Source));

    internal sealed override ref Subject Subject => ref subject;

    /// <summary>The first attribute of a type, or null.</summary>
    /// <param name="fullName">For example <c>System.ObsoleteAttribute</c>.</param>
    public AttributeUse? FindAttribute(string fullName) =>
        Subject.Ask<AttributeUse?>(Verb.FindAttribute, NotNull(fullName, nameof(fullName)));

    /// <summary>
    /// Adds declarations: <c>.custom</c> to anything, <c>.class</c> to the assembly or a type, and <c>.field</c>,
    /// <c>.method</c>, <c>.property</c> and <c>.event</c> to a type. An attribute that allows one use takes the place of
    /// an earlier one. No type or member is replaced; see <see cref="MethodDef.ReplaceBody"/>.
    /// </summary>
    /// <param name="il">IL text; see <see cref="Il"/>.</param>
    /// <exception cref="ArgumentException">
    /// The text is not valid, or declares a type or a member that exists. The run has then failed.
    /// </exception>
    public void Add(FormattableString il) => Subject.Do(Verb.Add, NotNull(il, nameof(il)));

    /// <summary>Adds declarations as <see cref="Add(FormattableString)"/> does, and returns one.</summary>
    /// <typeparam name="T">The kind of declaration, of which the text must have exactly one at its top level.</typeparam>
    /// <param name="il">IL text; see <see cref="Il"/>.</param>
    public T Add<T>(FormattableString il)
        where T : Definition
    {
        T[] added = [.. Subject.AskList<Definition>(Verb.Add, NotNull(il, nameof(il))).OfType<T>()];
        return added.Length == 1
            ? added[0]
            : throw new ArgumentException($"The text must declare one {typeof(T).Name}, but has {added.Length}.");
    }

    /// <summary>
    /// Adds a copy of a type to the assembly or a type, of a member to a type, or of an attribute to anything. The
    /// original can be of this assembly, or from <see cref="AssemblyDef.ReadType"/>. Its lambdas and state machines come
    /// along, and so do a property's or an event's accessors and backing field. A field's initialiser does not.
    /// </summary>
    /// <typeparam name="T">The kind of the original and the copy.</typeparam>
    /// <param name="original">What to copy.</param>
    /// <param name="name">The copy's name, if it is not the original's. For a type that is not nested, with its namespace.</param>
    /// <exception cref="ArgumentException">The name is taken, or the copy cannot stand here.</exception>
    /// <exception cref="InvalidOperationException">The original uses another type of a template, which has no copy yet.</exception>
    public T AddCopy<T>(T original, string? name = null)
        where T : Element => Subject.Ask<T>(Verb.AddCopy, NotNull(original, nameof(original)), name);

    /// <summary>
    /// Removes this with all that it holds: a type with its members, a property or an event with its accessors, a method
    /// with its state machine and lambdas. Remove in any order: for what is already gone, this does nothing. If anything
    /// is still used when the enhancer returns, the build fails and says by what.
    /// </summary>
    /// <exception cref="InvalidOperationException">This is a parameter that its method's code uses.</exception>
    public void Remove()
    {
        lock (Subject.Editor.Gate)
        {
            if (!IsRemoved)
            {
                RemoveCore();
            }
        }
    }

    /// <summary>Fails the build with an error at this definition's source line. The enhancer runs on.</summary>
    /// <param name="code">A code of your own, such as <c>SHOP001</c>.</param>
    /// <param name="message">The cause and the cure.</param>
    public void ReportError(string code, string message) => Subject.Do(Verb.Error, code, message);

    /// <summary>Warns at this definition's source line. <c>NoWarn</c> and warnings-as-errors apply.</summary>
    /// <param name="code">A code of your own, such as <c>SHOP001</c>.</param>
    /// <param name="message">The cause and the cure.</param>
    public void ReportWarning(string code, string message) => Subject.Do(Verb.Warning, code, message);

    /// <summary>Writes to the build's detailed log, which <c>-v:detailed</c> shows.</summary>
    /// <param name="code">A code of your own, such as <c>SHOP001</c>.</param>
    /// <param name="message">What the enhancer has found or done.</param>
    public void ReportMessage(string code, string message) => Subject.Do(Verb.Message, code, message);

    private protected virtual void RemoveCore() => Subject.Do(Verb.Remove);
}
