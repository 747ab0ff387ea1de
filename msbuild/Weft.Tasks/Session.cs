using System.Runtime.InteropServices;

namespace Weft.Tasks;

/// <summary>
/// One enhancement, in steps. After a failure the later steps do nothing, and <see cref="Commit"/> explains it.
/// Nothing is written unless the session is committed.
/// </summary>
internal sealed class Session : SafeHandle
{
    private readonly NativeApi api;

    public Session(NativeApi api, string request)
        : base(IntPtr.Zero, ownsHandle: true)
    {
        this.api = api;
        api.SessionOpen(NativeApi.ToText(request), out handle);
    }

    public override bool IsInvalid => handle == IntPtr.Zero;

    /// <summary>
    /// Gives the bare handle to code that cannot share this object. If another thread disposes of the session meanwhile, as
    /// a cancelled build does, it is freed only when that code has returned.
    /// </summary>
    public void Lend(Action<IntPtr> use)
    {
        bool isLent = false;
        try
        {
            DangerousAddRef(ref isLent);
            use(handle);
        }
        finally
        {
            if (isLent)
            {
                DangerousRelease();
            }
        }
    }

    public void Finish() => api.SessionFinish(this);

    /// <summary>The next digest that needs a key from a container, or null if there is none.</summary>
    public Digest? NextDigest()
    {
        if (api.SessionDigest(this, out NativeApi.WeftDigest digest) != NativeApi.Ok || digest.Length == 0)
        {
            return null;
        }

        byte[] bytes = new byte[digest.Length];
        Marshal.Copy(digest.Bytes, bytes, 0, bytes.Length);
        return new Digest(NativeApi.ReadText(digest.Container) ?? "", bytes, digest.Algorithm);
    }

    public void Sign(byte[] signature) => api.SessionSign(this, signature, signature.Length);

    /// <summary>The library frees the session.</summary>
    public Report Commit()
    {
        uint status = api.SessionCommit(this, out IntPtr report);
        SetHandleAsInvalid();
        return Report.Take(api, report, status);
    }

    protected override bool ReleaseHandle()
    {
        api.SessionFree(handle);
        return true;
    }
}
