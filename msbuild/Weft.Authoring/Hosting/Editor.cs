using System.Diagnostics;
using System.Runtime.InteropServices;
using Weft.Tasks;

namespace Weft.Authoring.Hosting;

/// <summary>One run of one enhancer: carries its questions and edits to a native session, which the caller keeps open.</summary>
internal sealed class Editor
{
    // What the library's own threads have: it bounds its recursion, but a host's thread may have very little.
    private const int StackSize = 16 << 20;

    private readonly NativeApi.Edit edit;
    private readonly IntPtr session;
    private readonly ReplyReader reader;
    private readonly ElementTable elements = new();
    private readonly Dictionary<string, AssemblyDef> opened = [];
    private RequestWriter? idleWriter;
    private bool hasEnded;

    public Editor(IntPtr editFunction, IntPtr session, EnhancedProject project)
    {
        edit = Marshal.GetDelegateForFunctionPointer<NativeApi.Edit>(editFunction);
        (this.session, Project, reader) = (session, project, new ReplyReader(this));
    }

    public EnhancedProject Project { get; }

    /// <summary>An enhancer may use several threads, and the session serves one at a time.</summary>
    public object Gate { get; } = new();

    /// <summary>Changes whenever an earlier answer may have become wrong.</summary>
    public int Version { get; private set; }

    /// <summary>Changes whenever instructions and locals lose their numbers.</summary>
    public int Generation { get; private set; }

    /// <summary>Does nothing if the session has failed, or if the assembly already has this enhancer's edits.</summary>
    public void Run(Type type, Func<Enhancer> create)
    {
        // A thread of its own also leaves no thread-static or async-local value to keep the enhancer loaded.
        var thread = new Thread(() => RunHere(type, create), StackSize) { Name = "Weft enhancer", IsBackground = true };
        thread.Start();
        thread.Join();
    }

    /// <summary>Fails the session, because a file gave no enhancer to run.</summary>
    public void Refuse(string path, string message) => Send(Verb.NotLoaded, null, [message, path]);

    public object? Ask(Verb verb, Handle subject, object?[] arguments) => Send(verb, subject, arguments);

    public Instruction[] ReadInstructions(Body body) =>
        Send(Verb.Instructions, body.Method.Subject.Handle, [], body) as Instruction[] ?? [];

    public AssemblyDef Open(string path)
    {
        lock (Gate)
        {
            return opened.TryGetValue(path, out AssemblyDef? known)
                ? known
                : opened[path] = (AssemblyDef)Send(Verb.Open, null, [path, Project.ReadAllBytes(path)])!;
        }
    }

    public Element ElementOf(Handle handle)
    {
        lock (Gate)
        {
            return ElementInReply(handle);
        }
    }

    /// <summary>A reply is read while the <see cref="Gate"/> is held.</summary>
    public Element ElementInReply(Handle handle) => elements[handle] ??= new Subject(this, handle).ToElement();

    /// <summary>Keeps an element the same object when its handle changes.</summary>
    public void Move(Element element, Handle to)
    {
        lock (Gate)
        {
            elements[element.Subject.Handle] = null;
            elements[element.Subject.Handle = to] = element;
            Version++;
        }
    }

    public InvalidOperationException Expired() => new(hasEnded
        ? "This is from a run that has ended. It was valid only until Enhance returned: keep its name instead, and look it up in each run."
        : "This instruction or local is from before ApplyEdits, or its method has since been removed or lost a parameter or its body. "
            + "Get it again, from Instructions or Locals.");

    private void RunHere(Type type, Func<Enhancer> create)
    {
        SynchronizationContext.SetSynchronizationContext(new NoAsyncVoid());
        try
        {
            if (Send(Verb.Begin, null, [type.FullName]) is AssemblyDef assembly)
            {
                Enhancer enhancer = create();
                enhancer.Settings = new GivenSettings(type, assembly.Subject.AskList<object?[]>(Verb.Settings).ToDictionary(
                    pair => (string)pair[0]!, pair => (string)pair[1]!, StringComparer.OrdinalIgnoreCase));
                enhancer.Enhance(assembly);
                Send(Verb.End, null, []);
            }
        }
        catch (Exception thrown)
        {
            var failure = new Failure(thrown);
            StackFrame? place = failure.Place;
            Send(Verb.Threw, null, [failure.Text, place?.GetFileName(), place?.GetFileLineNumber(), place?.GetFileColumnNumber()]);
        }
    }

    private object? Send(Verb verb, Handle? subject, object?[] arguments, Body? body = null)
    {
        // The holes of IL text can be a lazy sequence, whose code sends requests of its own while this one is written.
        RequestWriter writer = Interlocked.Exchange(ref idleWriter, null) ?? new RequestWriter(this);
        writer.Write(verb, subject, arguments);
        lock (Gate)
        {
            bool isLast = verb is Verb.End or Verb.Threw or Verb.NotLoaded;
            if (hasEnded && !isLast)
            {
                throw Expired();
            }

            hasEnded = isLast;
            Version += isLast || verb >= Verb.ReplaceBody ? 1 : 0;
            Generation += isLast || verb == Verb.ApplyEdits ? 1 : 0;
            edit(session, writer.Bytes, writer.Length, out IntPtr start, out nint length);
            idleWriter = writer;
            return length > 0 ? reader.Read(start, checked((int)length), body)
                : verb <= Verb.NotLoaded ? null
                : throw new InvalidOperationException("Weft has stopped with an error.");
        }
    }

    /// <summary>Stops an <c>async void</c> method as it starts. An exception from its later steps would end the process.</summary>
    private sealed class NoAsyncVoid : SynchronizationContext
    {
        public override void OperationStarted() => throw new InvalidOperationException(
            "An enhancer cannot be or call an async void method, which would run on after the assembly is written. "
            + "Remove async, or return a Task and wait for it with GetAwaiter().GetResult().");
    }
}
