using System.Collections.Concurrent;
using Microsoft.Build.Framework;

namespace Weft.Tasks;

/// <summary>
/// One build's sole use of a project's obj/ folder, from before the compiler until the output is copied. In that time
/// the assembly there is unenhanced for a while, and no other build may copy it, stamp it or compile over it.
/// </summary>
/// <remarks>
/// The system frees the lock of a process that dies. Some file systems and hosts have no locks, so each turn also leaves
/// its id in a file: a build that finds another id there at the end of its turn was not alone.
/// </remarks>
internal sealed class Turn(string statePrefix, string id)
{
    /// <summary>A lock outlives the task that took it.</summary>
    private static readonly ConcurrentDictionary<string, FileStream> Locks = new();

    public string Id => id;

    public bool IsHeld => Locks.ContainsKey(id);

    public bool IsHeldByThisProcess => Locks.Values.Any(fileLock => fileLock.Name == LockFile);

    /// <summary>Whether no other build has had a turn since this one began.</summary>
    public bool IsLatest => LatestId == id;

    public string LatestId
    {
        get
        {
            try
            {
                using var file = new FileStream(IdFile, FileMode.Open, FileAccess.Read, FileShare.ReadWrite | FileShare.Delete);
                using var reader = new StreamReader(file);
                return reader.ReadToEnd();
            }
            catch (FileNotFoundException)
            {
                return "";
            }
        }
    }

    private string IdFile => statePrefix + ".turn";

    private string LockFile => statePrefix + "-lock";

    /// <summary>Null while another build has the lock.</summary>
    public FileStream? TryLock()
    {
        Directory.CreateDirectory(Path.GetDirectoryName(statePrefix));
        try
        {
            // Not even a clean deletes it: on Unix, the next build would lock a new file of that name.
            return new FileStream(LockFile, FileMode.OpenOrCreate, FileAccess.Read, FileShare.None);
        }
        catch (IOException failure) when (IsSharingViolation(failure))
        {
            return null;
        }
    }

    /// <summary>Keeps the lock until <see cref="Release"/>, or else until the whole build ends.</summary>
    public void Hold(FileStream fileLock, IBuildEngine engine)
    {
        Locks[id] = fileLock;
        (engine as IBuildEngine4)?.RegisterTaskObject(
            new object(), new Releaser(this), RegisteredTaskObjectLifetime.Build, allowEarlyCollection: false);
    }

    public void Release()
    {
        if (Locks.TryRemove(id, out FileStream? fileLock))
        {
            fileLock.Dispose();
        }
    }

    public void WriteId()
    {
        using var file = new FileStream(IdFile, FileMode.Create, FileAccess.Write, FileShare.ReadWrite);
        using var writer = new StreamWriter(file);
        writer.Write(id);
    }

    public void DeleteId() => File.Delete(IdFile);

    // Windows' code, and EWOULDBLOCK.
    private static bool IsSharingViolation(IOException failure) =>
        failure.HResult == unchecked((int)0x80070020) || failure.HResult == (HostPlatform.IsMacOS ? 35 : 11);

    private sealed class Releaser(Turn turn) : IDisposable
    {
        public void Dispose() => turn.Release();
    }
}
