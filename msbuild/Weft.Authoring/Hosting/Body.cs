using System.Collections.ObjectModel;
using System.Runtime.CompilerServices;

namespace Weft.Authoring.Hosting;

/// <summary>
/// The instructions, locals and handlers of one method, each read in one reply. They keep this alive and the method does
/// not, so an enhancer that walks all code needs memory only for the part that it holds on to.
/// </summary>
internal sealed class Body(MethodDef method)
{
    private readonly Editor editor = method.Subject.Editor;
    private int generation = method.Subject.Editor.Generation;
    private int versionOfTexts;
    private List<Local>? locals;

    public MethodDef Method => method;

    public bool IsCurrent => generation == editor.Generation;

    public IReadOnlyList<Instruction> Instructions
    {
        get
        {
            lock (editor.Gate)
            {
                Check();
                return field ??= new ReadOnlyCollection<Instruction>(editor.ReadInstructions(this));
            }
        }
    }

    public IReadOnlyList<HandlerBlock> Handlers
    {
        get
        {
            lock (editor.Gate)
            {
                return field ??= [.. Ask<object?[]>(Verb.Handlers).Select(parts => new HandlerBlock(Instructions, parts))];
            }
        }
    }

    /// <summary>They name declarations, which can change.</summary>
    private IReadOnlyList<string> Texts
    {
        get
        {
            lock (editor.Gate)
            {
                if (field is null || versionOfTexts != editor.Version)
                {
                    (field, versionOfTexts) = (Ask<string>(Verb.InstructionTexts), editor.Version);
                }

                return field;
            }
        }
    }

    private SourcePosition?[] Sources => field ??= ReadSources();

    public void Expire() => generation = -1;

    public void Check()
    {
        if (!IsCurrent)
        {
            throw editor.Expired();
        }
    }

    public ref Subject SubjectOf(Kind kind, int index)
    {
        Check();
        return ref new StrongBox<Subject>(new Subject(editor, method.Subject.Handle.Part(kind, index))).Value;
    }

    public Local LocalAt(int slot)
    {
        lock (editor.Gate)
        {
            return LocalInReply(slot);
        }
    }

    /// <summary>A reply is read while the editor's gate is held.</summary>
    public Local LocalInReply(int slot)
    {
        for (locals ??= []; locals.Count <= slot;)
        {
            locals.Add(new Local(this, locals.Count));
        }

        return locals[slot];
    }

    public string TextAt(int index)
    {
        Check();
        return Texts[index];
    }

    public SourcePosition? SourceAt(int index)
    {
        Check();
        return Sources[index];
    }

    private IReadOnlyList<T> Ask<T>(Verb verb) => method.Subject.AskList<T>(verb);

    private SourcePosition?[] ReadSources()
    {
        var sources = new SourcePosition?[Instructions.Count];
        foreach (object?[] start in Ask<object?[]>(Verb.Sources))
        {
            sources[(int)start[0]!] = SourcePosition.From(start[1]);
        }

        for (int index = 1; index < sources.Length; index++)
        {
            sources[index] ??= sources[index - 1];
        }

        return sources;
    }
}
