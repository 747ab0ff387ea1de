using Weft.Authoring.Hosting;

namespace Weft.Authoring;

/// <summary>
/// A part of the assembly that is being enhanced. Each part has one object, so <c>==</c> compares them. After
/// <see cref="Enhancer.Enhance"/> has returned, using one throws <see cref="InvalidOperationException"/>.
/// </summary>
public abstract class Element
{
    private protected Element(Editor editor, Handle handle) => (Editor, Handle) = (editor, handle);

    internal Editor Editor { get; }

    internal Handle Handle { get; }

    /// <summary>The full name, or for an instruction its opcode and operand.</summary>
    public sealed override string ToString() => Get<string>("text");

    private protected T Get<T>(string verb, params object?[] arguments) => (T)Editor.Ask(verb, this, arguments)!;

    private protected IReadOnlyList<T> List<T>(string verb, params object?[] arguments) =>
        Array.ConvertAll(Get<object?[]>(verb, arguments), item => (T)item!);

    private protected void Do(string verb, params object?[] arguments) => Editor.Ask(verb, this, arguments);

    private protected static T NotNull<T>(T? argument, string name) => argument ?? throw new ArgumentNullException(name);
}
