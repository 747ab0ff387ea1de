using System.Runtime.InteropServices;

namespace Weft.Tasks;

/// <summary>
/// One enhancement, in steps. After a failure the later steps do nothing, and <see cref="Commit"/> explains it.
/// Nothing is written unless the session is committed.
/// </summary>
internal sealed class Session : IDisposable
{
    private readonly NativeApi api;
    private IntPtr handle;

    public Session(NativeApi api, string request)
    {
        this.api = api;
        api.SessionOpen(NativeApi.ToText(request), out handle);
    }

    public IntPtr Handle => handle;

    public void Finish() => api.SessionFinish(handle);

    /// <summary>The next digest that needs a key from a container, or null if there is none.</summary>
    public Digest? NextDigest()
    {
        if (api.SessionDigest(handle, out NativeApi.WeftDigest digest) != NativeApi.Ok || digest.Length == 0)
        {
            return null;
        }

        byte[] bytes = new byte[digest.Length];
        Marshal.Copy(digest.Bytes, bytes, 0, bytes.Length);
        return new Digest(NativeApi.ReadText(digest.Container) ?? "", bytes, digest.Algorithm);
    }

    public void Sign(byte[] signature) => api.SessionSign(handle, signature, signature.Length);

    public Report Commit()
    {
        uint status = api.SessionCommit(handle, out IntPtr report);
        handle = IntPtr.Zero;
        return Report.Take(api, report, status);
    }

    /// <summary>Leaves the native session to a thread that may still use it. It is neither committed nor freed.</summary>
    public void Abandon() => handle = IntPtr.Zero;

    public void Dispose()
    {
        api.SessionFree(handle);
        handle = IntPtr.Zero;
    }
}
