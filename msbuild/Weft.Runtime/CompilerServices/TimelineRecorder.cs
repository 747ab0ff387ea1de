using System.Diagnostics;

namespace Weft.CompilerServices;

/// <summary>Gathers the events of all threads for the file. None of its methods throws.</summary>
internal sealed class TimelineRecorder
{
    /// <summary>A disk that hangs must not keep the process from ending.</summary>
    private static readonly TimeSpan LongestWait = TimeSpan.FromSeconds(2);

    [ThreadStatic]
    private static bool t_isNamed;

    private readonly TimelineFile _file = new();
    private readonly TimelineEvent[] _events = new TimelineEvent[4096];
    private int _count;
    private long _bufferedFrom = long.MaxValue;
    private bool _isEnding;
    private bool _isWriting;

    /// <returns>The id of the slice, if <paramref name="phase"/> is <see cref="TimelineEvent.BeginAsync"/>.</returns>
    public long Add(char phase, string? owner, string? member, long id)
    {
        long time = Stopwatch.GetTimestamp();
        int thread = Environment.CurrentManagedThreadId;
        if (!t_isNamed)
        {
            t_isNamed = true;
            Add(TimelineEvent.ThreadName, null, Thread.CurrentThread.Name ?? $"Thread {thread}", 0);
        }

        bool isLocked = false;
        try
        {
            Lock(Timeout.InfiniteTimeSpan, ref isLocked);
            id = phase == TimelineEvent.BeginAsync ? _file.NextId() : id;

            // A write that fails runs the program's FirstChanceException handlers, which may be traced.
            if (!_isWriting)
            {
                _events[_count++] = new TimelineEvent(phase, thread, Math.Max(time - _file.StartTime, 0), owner, member, id);
                if (_count == _events.Length || time < _bufferedFrom || _isEnding)
                {
                    Write(trims: false);
                }
            }
        }
        finally
        {
            Unlock(isLocked);
        }

        return id;
    }

    /// <summary>Each event is written at once until this is called, and again for that long afterwards.</summary>
    public void BufferAfter(TimeSpan delay)
    {
        Volatile.Write(ref _bufferedFrom, Stopwatch.GetTimestamp() + (long)(delay.TotalSeconds * Stopwatch.Frequency));
        Flush();
    }

    public void Flush() => Flush(trims: false);

    /// <summary>Other handlers of the process's end may still run traced code, which is then written at once.</summary>
    public void End()
    {
        _isEnding = true;
        Flush(trims: true);
    }

    private void Flush(bool trims)
    {
        bool isLocked = false;
        try
        {
            Lock(LongestWait, ref isLocked);
            if (isLocked && !_isWriting)
            {
                Write(trims);
            }
        }
        finally
        {
            Unlock(isLocked);
        }
    }

    private void Write(bool trims)
    {
        try
        {
            _isWriting = true;
            _file.Write(_events, _count);
            if (trims)
            {
                _file.Trim();
            }
        }
        finally
        {
            (_count, _isWriting) = (0, false);
        }
    }

    /// <summary>An interrupt is meant for one of the program's own waits, so it is kept for the next.</summary>
    private void Lock(TimeSpan timeout, ref bool isLocked)
    {
        try
        {
            Monitor.TryEnter(_file.Gate, timeout, ref isLocked);
        }
        catch (ThreadInterruptedException)
        {
            Lock(timeout, ref isLocked);
            Thread.CurrentThread.Interrupt();
        }
    }

    /// <summary>Standard error can be the program's own writer, so it is used only outside the lock.</summary>
    private void Unlock(bool isLocked)
    {
        if (isLocked)
        {
            Monitor.Exit(_file.Gate);
        }

        if (_file.TakeComplaint() is { } complaint)
        {
            Complain(complaint);
        }
    }

    private static void Complain(string complaint)
    {
        try
        {
            Console.Error.WriteLine(complaint);
        }
        catch (Exception)
        {
            // There is nowhere left to say it.
        }
    }
}
