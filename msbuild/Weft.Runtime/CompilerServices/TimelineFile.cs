using System.Diagnostics;
using System.Diagnostics.CodeAnalysis;
using System.Globalization;
using System.Text;

namespace Weft.CompilerServices;

/// <summary>A file in Chrome's trace-event format that is a whole JSON array after every write.</summary>
[SuppressMessage("Design", "CA1001", Justification = "The file stays open until the process ends.")]
internal sealed class TimelineFile
{
    public const char Begin = 'B';
    public const char End = 'E';
    public const char Instant = 'i';
    public const char BeginAsync = 'b';
    public const char EndAsync = 'e';
    private const char ThreadName = 'M';

    private const string Ending = "\n]\n";

    [ThreadStatic]
    private static bool t_isNamed;

    private readonly string _path;
    private readonly long _start = Stopwatch.GetTimestamp();
    private readonly Event[] _events = new Event[4096];
    private StreamWriter? _writer;
    private int _count;
    private long _lastId;
    private bool _isBuffering = true;

    public TimelineFile(string path)
    {
        _path = path;
        try
        {
            _writer = new StreamWriter(new FileStream(path, FileMode.Create, FileAccess.Write, FileShare.None), new UTF8Encoding());
            _writer.Write("[{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\",\"args\":{\"name\":\"");
            WriteEscaped(_writer, AppDomain.CurrentDomain.FriendlyName);
            _writer.Write("\"}}");
            Flush();
        }
        catch (Exception cause) when (cause is IOException or UnauthorizedAccessException or ArgumentException or NotSupportedException)
        {
            GiveUp(cause);
        }
    }

    /// <returns>The id of the slice, if <paramref name="phase"/> is <see cref="BeginAsync"/>.</returns>
    public long Add(char phase, string? owner, string? member, long id)
    {
        long time = Stopwatch.GetTimestamp();
        int thread = Environment.CurrentManagedThreadId;
        if (!t_isNamed)
        {
            t_isNamed = true;
            Add(ThreadName, null, Thread.CurrentThread.Name ?? $"Thread {thread}", 0);
        }

        lock (_events)
        {
            id = phase == BeginAsync ? ++_lastId : id;
            _events[_count++] = new Event(phase, thread, time - _start, owner, member, id);
            if (_count == _events.Length || !_isBuffering)
            {
                Flush();
            }

            return id;
        }
    }

    /// <summary>Other handlers of the process's end may still run traced code.</summary>
    public void StopBuffering()
    {
        lock (_events)
        {
            _isBuffering = false;
            Flush();
        }
    }

    private void Flush()
    {
        int count = _count;
        _count = 0;
        if (_writer is null)
        {
            return;
        }

        try
        {
            for (int index = 0; index < count; index++)
            {
                _events[index].WriteTo(_writer);
            }

            _writer.Write(Ending);
            _writer.Flush();
            _writer.BaseStream.Position -= Ending.Length;
        }
        catch (IOException cause)
        {
            GiveUp(cause);
        }
    }

    private void GiveUp(Exception cause)
    {
        _writer = null;
        Console.Error.WriteLine($"Weft cannot write the timeline to {_path}: {cause.Message} Name another file in WEFT_TIMELINE.");
    }

    private static void WriteEscaped(TextWriter writer, string? text)
    {
        foreach (char character in text ?? "")
        {
            if (character is < ' ' or '"' or '\\')
            {
                writer.Write("\\u" + ((int)character).ToString("x4", CultureInfo.InvariantCulture));
            }
            else
            {
                writer.Write(character);
            }
        }
    }

    private readonly struct Event(char phase, int thread, long ticks, string? owner, string? member, long id)
    {
        public void WriteTo(TextWriter writer)
        {
            double microseconds = ticks * 1e6 / Stopwatch.Frequency;
            writer.Write(FormattableString.Invariant($",\n{{\"ph\":\"{phase}\",\"pid\":1,\"tid\":{thread},\"ts\":{microseconds:F3}"));
            if (phase is BeginAsync or EndAsync)
            {
                writer.Write(FormattableString.Invariant($",\"cat\":\"async\",\"id\":{id}"));
            }

            if (member is not null)
            {
                writer.Write(phase == ThreadName ? ",\"name\":\"thread_name\",\"args\":{\"name\":\"" : ",\"name\":\"");
                WriteEscaped(writer, owner);
                writer.Write(owner is null ? "" : ".");
                WriteEscaped(writer, member);
                writer.Write(phase == ThreadName ? "\"}" : "\"");
            }

            writer.Write('}');
        }
    }
}
