using System.Collections.ObjectModel;

namespace Weft.Authoring.Hosting;

/// <summary>An element's line to the native library. It keeps answers until a declaration changes.</summary>
internal sealed class Subject(Editor editor, Handle handle)
{
    private Answer? answers;
    private int version;

    public Editor Editor => editor;

    public Handle Handle { get; set; } = handle;

    /// <summary>For a question whose answer only a changed declaration can change.</summary>
    public T Get<T>(Verb verb) => (T)Recall(verb, static reply => reply)!;

    public IReadOnlyList<T> List<T>(Verb verb) => (IReadOnlyList<T>)Recall(verb, static reply => ToList<T>(reply))!;

    public T Ask<T>(Verb verb, params object?[] arguments) => (T)editor.Ask(verb, Handle, arguments)!;

    public IReadOnlyList<T> AskList<T>(Verb verb, params object?[] arguments) => ToList<T>(editor.Ask(verb, Handle, arguments));

    public void Do(Verb verb, params object?[] arguments) => editor.Ask(verb, Handle, arguments);

    public Element ToElement() => Handle.Kind switch
    {
        Kind.Assembly => new AssemblyDef(this),
        Kind.Type => new TypeDef(this),
        Kind.Field => new FieldDef(this),
        Kind.Method => new MethodDef(this),
        Kind.Property => new PropertyDef(this),
        Kind.Event => new EventDef(this),
        Kind.Parameter => new ParameterDef(this),
        Kind.TypeParameter => new TypeParameterDef(this),
        Kind.Resource => new ResourceDef(this),
        Kind.Attribute => new AttributeUse(this),
        Kind.Reference => new AssemblyRef(this),
        Kind.TypeRef => new TypeRef(this),
        _ => new MemberRef(this),
    };

    private static ReadOnlyCollection<T> ToList<T>(object? reply) => new(Array.ConvertAll((object?[])reply!, item => (T)item!));

    private object? Recall(Verb verb, Func<object?, object?> convert)
    {
        lock (editor.Gate)
        {
            if (version != editor.Version)
            {
                (answers, version) = (null, editor.Version);
            }

            for (Answer? known = answers; known is not null; known = known.Next)
            {
                if (known.Verb == verb)
                {
                    return known.Value;
                }
            }

            answers = new Answer(verb, convert(editor.Ask(verb, Handle, [])), answers);
            return answers.Value;
        }
    }

    private sealed class Answer(Verb verb, object? value, Answer? next)
    {
        public Verb Verb => verb;

        public object? Value => value;

        public Answer? Next => next;
    }
}
