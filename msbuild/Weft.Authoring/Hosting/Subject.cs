using System.Collections.ObjectModel;

namespace Weft.Authoring.Hosting;

/// <summary>An element's line to the native library. It keeps answers until a declaration changes.</summary>
/// <remarks>
/// Elements live to the end of the run, and the collector's work grows with their objects. So this lies within its
/// element, and so does the first answer, which is mostly the only one.
/// </remarks>
internal struct Subject(Editor editor, Handle handle)
{
    private object? firstValue;
    private Answer? laterAnswers;
    private int version;
    private Verb? firstVerb;

    public readonly Editor Editor => editor;

    public Handle Handle { get; set; } = handle;

    /// <summary>For a question whose answer only a changed declaration can change.</summary>
    public T Get<T>(Verb verb) => (T)Recall(verb, static reply => reply)!;

    public IReadOnlyList<T> List<T>(Verb verb) => (IReadOnlyList<T>)Recall(verb, static reply => ToList<T>(reply))!;

    public readonly T Ask<T>(Verb verb, params object?[] arguments) => (T)editor.Ask(verb, Handle, arguments)!;

    public readonly IReadOnlyList<T> AskList<T>(Verb verb, params object?[] arguments) => ToList<T>(editor.Ask(verb, Handle, arguments));

    public readonly void Do(Verb verb, params object?[] arguments) => editor.Ask(verb, Handle, arguments);

    public readonly Element ToElement() => Handle.Kind switch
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
                (firstVerb, laterAnswers, version) = (null, null, editor.Version);
            }

            if (firstVerb == verb)
            {
                return firstValue;
            }

            for (Answer? known = laterAnswers; known is not null; known = known.Next)
            {
                if (known.Verb == verb)
                {
                    return known.Value;
                }
            }

            object? value = convert(editor.Ask(verb, Handle, []));
            if (firstVerb is null)
            {
                (firstVerb, firstValue) = (verb, value);
            }
            else
            {
                laterAnswers = new Answer(verb, value, laterAnswers);
            }

            return value;
        }
    }

    private sealed class Answer(Verb verb, object? value, Answer? next)
    {
        public Verb Verb => verb;

        public object? Value => value;

        public Answer? Next => next;
    }
}
