using System.ComponentModel;

namespace Weft.CompilerServices;

/// <summary>Support for <see cref="TraceSink.Timeline"/>. Only code that Weft generates calls this.</summary>
[EditorBrowsable(EditorBrowsableState.Never)]
public static class Timeline
{
    /// <summary>Copies of this library from any release meet here, so the delegate's meaning can never change.</summary>
    private const string SharedSlot = "Weft.Timeline";

    private static readonly Func<char, string?, string?, long, long> Add = FindOrStart();

    /// <summary>Starts a slice on this thread.</summary>
    public static void Enter(string owner, string member) => Add(TimelineFile.Begin, owner, member, 0);

    /// <summary>Ends this thread's innermost slice.</summary>
    public static void Exit() => Add(TimelineFile.End, null, null, 0);

    /// <summary>Marks a moment on this thread.</summary>
    public static void Note(string text) => Add(TimelineFile.Instant, null, text, 0);

    /// <summary>Starts a slice that can end on any thread.</summary>
    /// <returns>Its id, for <see cref="ExitAsync"/>.</returns>
    public static long EnterAsync(string owner, string member) => Add(TimelineFile.BeginAsync, owner, member, 0);

    /// <summary>Ends the slice with that id.</summary>
    public static void ExitAsync(string owner, string member, long id) => Add(TimelineFile.EndAsync, owner, member, id);

    /// <summary>Plug-ins load their own copies of this library, and all must write to one file.</summary>
    private static Func<char, string?, string?, long, long> FindOrStart()
    {
        AppDomain domain = AppDomain.CurrentDomain;
        lock (domain)
        {
            if (domain.GetData(SharedSlot) is not Func<char, string?, string?, long, long> add)
            {
                string? path = Environment.GetEnvironmentVariable("WEFT_TIMELINE");
                var file = new TimelineFile(string.IsNullOrWhiteSpace(path) ? "weft-timeline.json" : path);
                domain.ProcessExit += (_, _) => file.StopBuffering();
                domain.UnhandledException += (_, _) => file.StopBuffering();
                domain.SetData(SharedSlot, add = file.Add);
            }

            return add;
        }
    }
}
