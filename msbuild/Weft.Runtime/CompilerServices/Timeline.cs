using System.ComponentModel;
using System.Reflection;

namespace Weft.CompilerServices;

/// <summary>Support for <see cref="TraceSink.Timeline"/>. Only code that Weft generates calls this.</summary>
[EditorBrowsable(EditorBrowsableState.Never)]
public static class Timeline
{
    /// <summary>Copies of this library from any release meet here, so the delegate's meaning can never change.</summary>
    private const string SharedSlot = "Weft.Timeline";

    private static readonly Func<char, string?, string?, long, long> Add = FindOrStart();

    /// <summary>Starts a slice on this thread.</summary>
    public static void Enter(string owner, string member) => Add(TimelineEvent.Begin, owner, member, 0);

    /// <summary>Ends this thread's innermost slice.</summary>
    public static void Exit() => Add(TimelineEvent.End, null, null, 0);

    /// <summary>Marks a moment on this thread.</summary>
    public static void Note(string text) => Add(TimelineEvent.Instant, null, text, 0);

    /// <summary>Starts a slice that can end on any thread.</summary>
    /// <returns>Its id, for <see cref="ExitAsync"/>.</returns>
    public static long EnterAsync(string owner, string member) => Add(TimelineEvent.BeginAsync, owner, member, 0);

    /// <summary>Ends the slice with that id.</summary>
    public static void ExitAsync(string owner, string member, long id) => Add(TimelineEvent.EndAsync, owner, member, id);

    /// <summary>Plug-ins load their own copies of this library, and all must write to one file.</summary>
    private static Func<char, string?, string?, long, long> FindOrStart()
    {
        lock (AppDomain.CurrentDomain)
        {
            if (FindShared() is { } shared)
            {
                return shared;
            }

            var recorder = new TimelineRecorder();
            if (CanBeUnloaded())
            {
                // A thread, a handler or the slot would keep the plug-in loaded, so it writes each event at once.
                return (phase, owner, member, id) => FindShared() is { } add
                    ? add(phase, owner, member, id)
                    : recorder.Add(phase, owner, member, id);
            }

            TimelineFlusher.Start(recorder);
            shared = recorder.Add;
            AppDomain.CurrentDomain.SetData(SharedSlot, shared);
            return shared;
        }
    }

    private static Func<char, string?, string?, long, long>? FindShared() =>
        AppDomain.CurrentDomain.GetData(SharedSlot) as Func<char, string?, string?, long, long>;

    /// <summary>.NET Standard lacks the property, though the runtimes that load that build may have it.</summary>
    private static bool CanBeUnloaded() =>
        typeof(Assembly).GetProperty("IsCollectible")?.GetValue(typeof(Timeline).Assembly) is true;
}
