using System.Diagnostics;
using System.Runtime.InteropServices;
using System.Text;

namespace Weft.CompilerServices;

/// <summary>A JSON array in a file, which stays whole while it grows.</summary>
/// <remarks>
/// A full disk or a kill can cut a write short, but only between two pages. So spaces are reserved ahead, with the
/// closing bracket behind them, and events then replace the spaces, none across the end of a page.
/// </remarks>
internal sealed class TimelineFile
{
    /// <summary>
    /// Unloadable copies of this library, from any release, share the stream and the numbers here. That is why those
    /// have the framework's types, and why the meaning of a <see cref="Number"/> can never change.
    /// </summary>
    private const string SharedSlot = "Weft.Timeline.File";

    private const int PageSize = 4096;
    private const int LeastReserve = 64 << 10;
    private const int MostReserve = 16 << 20;

    private static readonly byte[] Spaces = Encoding.ASCII.GetBytes(new string(' ', LeastReserve));
    private static readonly byte[] Ending = Encoding.ASCII.GetBytes("\n]\n");

    private readonly string _path;
    private readonly Stream _stream;
    private readonly long[] _numbers;
    private readonly StringBuilder _line = new(TimelineEvent.LongestLine);
    private readonly char[] _characters = new char[TimelineEvent.LongestLine];
    private readonly byte[] _unwritten = new byte[2 * PageSize];
    private int _unwrittenCount;
    private string? _complaint;

    /// <summary>The caller holds the lock of the application domain.</summary>
    public TimelineFile()
    {
        string? path = Environment.GetEnvironmentVariable("WEFT_TIMELINE");
        _path = string.IsNullOrWhiteSpace(path) ? "weft-timeline.json" : path;
        if (AppDomain.CurrentDomain.GetData(SharedSlot) is Tuple<Stream, long[]> shared)
        {
            (_stream, _numbers) = (shared.Item1, shared.Item2);
            return;
        }

        (_stream, _numbers) = (Stream.Null, new long[(int)Number.Count]);
        try
        {
            string opening = TimelineEvent.Opening(AppDomain.CurrentDomain.FriendlyName);
            byte[] empty = [.. Encoding.UTF8.GetBytes(opening), .. Ending];
            CreateIfAbsent(_path, empty);
            _stream = OpenAlone(_path);
            bool isLonger = _stream.Length > empty.Length;
            WriteAt(0, empty, empty.Length);
            if (isLonger)
            {
                _stream.SetLength(empty.Length);
            }

            this[Number.EndOfEvents] = this[Number.StartOfEnding] = empty.Length - Ending.Length;
        }
        catch (Exception cause)
        {
            GiveUp(cause);
        }

        this[Number.StartTime] = Stopwatch.GetTimestamp();
        AppDomain.CurrentDomain.SetData(SharedSlot, Tuple.Create(_stream, _numbers));
    }

    private enum Number
    {
        EndOfEvents,
        StartOfEnding,
        StartTime,
        LastId,
        HasFailed,
        Count,
    }

    /// <summary>The lock that the caller of any method holds.</summary>
    public object Gate => _numbers;

    public long StartTime => this[Number.StartTime];

    private bool HasFailed => this[Number.HasFailed] != 0;

    private long this[Number number]
    {
        get => _numbers[(int)number];
        set => _numbers[(int)number] = value;
    }

    public long NextId() => ++this[Number.LastId];

    /// <summary>Why the file was given up. Only one caller gets the text, and it needs no lock.</summary>
    public string? TakeComplaint() => _complaint is null ? null : Interlocked.Exchange(ref _complaint, null);

    public void Write(TimelineEvent[] events, int count)
    {
        try
        {
            for (int index = 0; index < count && !HasFailed; index++)
            {
                Append(events[index]);
            }

            WriteUnwritten();
        }
        catch (Exception cause) when (cause is not ThreadAbortException)
        {
            GiveUp(cause);
        }
    }

    /// <summary>Gives back the spaces that are left.</summary>
    public void Trim()
    {
        try
        {
            if (!HasFailed)
            {
                MoveEnding(this[Number.EndOfEvents]);
            }
        }
        catch (Exception cause) when (cause is not ThreadAbortException)
        {
            GiveUp(cause);
        }
    }

    /// <summary>Whoever waits for the file must not find it empty.</summary>
    private static void CreateIfAbsent(string path, byte[] contents)
    {
        if (File.Exists(path))
        {
            return;
        }

        string staged = Path.Combine(Path.GetDirectoryName(Path.GetFullPath(path)) ?? "", Path.GetRandomFileName());
        try
        {
            File.WriteAllBytes(staged, contents);
            File.Move(staged, path);
        }
        catch (Exception cause) when (cause is IOException or UnauthorizedAccessException && !File.Exists(staged))
        {
            // Opening the file itself fails for the same reason, and names the right path.
        }
        catch (IOException) when (File.Exists(path))
        {
            // Another process was first.
        }
        finally
        {
            if (File.Exists(staged))
            {
                File.Delete(staged);
            }
        }
    }

    /// <summary>Keeps other timelines out and lets readers in.</summary>
    private static FileStream OpenAlone(string path)
    {
        // Opening a named pipe only for writing would wait for a reader.
        FileStream Open(FileShare share) => new(path, FileMode.OpenOrCreate, FileAccess.ReadWrite, share, bufferSize: 1);

        // On Unix, FileShare.Read lets writers in as well. Linux can lock a byte, far beyond what anyone reads.
        if (!RuntimeInformation.IsOSPlatform(OSPlatform.Linux))
        {
            Open(FileShare.None).Dispose();
            return Open(FileShare.Read);
        }

        FileStream stream = Open(FileShare.Read);
        try
        {
            stream.Lock(long.MaxValue / 2, 1);
            return stream;
        }
        catch
        {
            stream.Dispose();
            throw;
        }
    }

    private void Append(in TimelineEvent added)
    {
        added.AppendTo(_line.Clear());
        _line.CopyTo(0, _characters, 0, _line.Length);
        int size = Encoding.UTF8.GetBytes(_characters, 0, _line.Length, _unwritten, _unwrittenCount);
        int room = PageSize - (int)(this[Number.EndOfEvents] % PageSize) - _unwrittenCount;
        if (size > room)
        {
            Array.Copy(Spaces, 0, _unwritten, _unwrittenCount, room);
            _unwrittenCount += room;
            WriteUnwritten();
            Encoding.UTF8.GetBytes(_characters, 0, _line.Length, _unwritten, 0);
        }

        _unwrittenCount += size;
    }

    private void WriteUnwritten()
    {
        (long start, int count) = (this[Number.EndOfEvents], _unwrittenCount);
        _unwrittenCount = 0;
        if (count == 0)
        {
            return;
        }

        if (start + count > this[Number.StartOfEnding])
        {
            Reserve(Math.Min(Math.Max(start / 4, LeastReserve), MostReserve));
        }

        WriteAt(start, _unwritten, count);
        this[Number.EndOfEvents] = start + count;
    }

    /// <summary>Spaces may follow the bracket, so the array is whole wherever the disk fills.</summary>
    private void Reserve(long size)
    {
        long end = this[Number.StartOfEnding] + Ending.Length;
        for (long goal = end + size; end < goal; end += Spaces.Length)
        {
            WriteAt(end, Spaces, Spaces.Length);
        }

        MoveEnding(end - Ending.Length);
    }

    /// <summary>No system call changes two places at once. Between the two, viewers still open the file.</summary>
    private void MoveEnding(long position)
    {
        if (position != this[Number.StartOfEnding])
        {
            WriteAt(this[Number.StartOfEnding], Spaces, Ending.Length);
            WriteAt(position, Ending, Ending.Length);
            this[Number.StartOfEnding] = position;
        }

        // A device has no length, and cannot be given one.
        long length = this[Number.StartOfEnding] + Ending.Length;
        if (_stream.Length > length)
        {
            _stream.SetLength(length);
        }
    }

    private void WriteAt(long position, byte[] bytes, int count)
    {
        _stream.Position = position;
        _stream.Write(bytes, 0, count);
    }

    private void GiveUp(Exception cause)
    {
        this[Number.HasFailed] = 1;
        _complaint = $"Weft cannot write the timeline to {_path}: {cause.Message.TrimEnd('.')}. Name another file in WEFT_TIMELINE.";
        try
        {
            if (this[Number.EndOfEvents] > 0)
            {
                MoveEnding(this[Number.EndOfEvents]);
            }
        }
        catch (Exception)
        {
            // The first failure is the one to report.
        }
    }
}
