using System.Diagnostics;
using System.Reflection;
using System.Runtime.InteropServices;
using Weft.Tasks;

namespace Weft.Authoring.Hosting;

/// <summary>One run of one enhancer: carries its questions and edits to a native session.</summary>
internal sealed class Editor(NativeApi.Edit edit, IntPtr session)
{
    // What the library's own threads have: it bounds its recursion, but a host's thread may have very little.
    private const int StackSize = 16 << 20;

    private readonly Dictionary<Handle, Element> elements = [];
    private bool hasEnded;

    /// <summary>Does nothing if the session has failed, or if the assembly already has this enhancer's edits.</summary>
    public void Run(Type type, Func<Enhancer> create)
    {
        // A thread of its own also leaves no thread-static or async-local value to keep the enhancer loaded.
        var thread = new Thread(() => RunHere(type, create), StackSize) { Name = "Weft enhancer", IsBackground = true };
        thread.Start();
        thread.Join();
    }

    /// <summary>Fails the session, because a file gave no enhancer to run.</summary>
    public void Refuse(string path, string message) => End("notLoaded", message, path);

    public object? Ask(string verb, Element subject, object?[] arguments)
    {
        byte[] request = Encode([verb, subject, .. arguments]);
        lock (elements)
        {
            if (hasEnded)
            {
                throw new InvalidOperationException(
                    $"This {subject.GetType().Name} is from a run that has ended. It was valid only until Enhance "
                    + "returned: keep its name instead, and look it up in each run.");
            }

            return Exchange(request, () => throw new InvalidOperationException("Weft has stopped with an error."));
        }
    }

    public Element ElementOf(Handle handle) =>
        elements.TryGetValue(handle, out Element? known) ? known : elements[handle] = handle.ToElement(this);

    private void RunHere(Type type, Func<Enhancer> create)
    {
        SynchronizationContext.SetSynchronizationContext(new NoAsyncVoid());
        try
        {
            if (Exchange(Encode(["begin", type.FullName]), () => null) is AssemblyDef assembly)
            {
                Enhancer enhancer = create();
                var pairs = (object?[])Ask("settings", assembly, [])!;
                enhancer.Settings = new GivenSettings(type, pairs.Cast<object?[]>().ToDictionary(
                    pair => (string)pair[0]!, pair => (string)pair[1]!, StringComparer.OrdinalIgnoreCase));
                enhancer.Enhance(assembly);
                End("end");
            }
        }
        catch (Exception thrown)
        {
            Exception cause = thrown is TargetInvocationException { InnerException: Exception inner } ? inner : thrown;
            StackFrame? place = new StackTrace(cause, fNeedFileInfo: true).GetFrames()?.FirstOrDefault(
                frame => frame.GetFileName() is not null && frame.GetMethod()?.Module == type.Module);
            End("threw", cause.ToString(), place?.GetFileName(), place?.GetFileLineNumber(), place?.GetFileColumnNumber());
        }
    }

    private void End(params object?[] request)
    {
        lock (elements)
        {
            hasEnded = true;
            Exchange(Encode(request), () => null);
        }
    }

    private byte[] Encode(object?[] values)
    {
        using var bytes = new MemoryStream();
        using var output = new BinaryWriter(bytes);
        Array.ForEach(values, new RequestWriter(this, output).Write);
        return bytes.ToArray();
    }

    private object? Exchange(byte[] request, Func<object?> ifStopped)
    {
        edit(session, request, request.Length, out IntPtr start, out nint length);
        if (length == 0)
        {
            return ifStopped();
        }

        byte[] reply = new byte[length];
        Marshal.Copy(start, reply, 0, reply.Length);
        using var input = new BinaryReader(new MemoryStream(reply));
        return new ReplyReader(this, input).Read();
    }

    /// <summary>Stops an <c>async void</c> method as it starts. An exception from its later steps would end the process.</summary>
    private sealed class NoAsyncVoid : SynchronizationContext
    {
        public override void OperationStarted() => throw new InvalidOperationException(
            "An enhancer cannot be or call an async void method, which would run on after the assembly is written. "
            + "Remove async, or return a Task and wait for it with GetAwaiter().GetResult().");
    }
}
