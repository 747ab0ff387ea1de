namespace Weft.Tasks;

/// <summary>At the end of a build: accepts the work of later rewriters, so that the next build is a no-op.</summary>
public sealed class RenewStamp : TurnTask
{
    private protected override void Run()
    {
        // Once another build has come, the files are that one's to vouch for.
        using FileStream? fileLock = Turn.TryLock();
        if (fileLock is not null && Turn.IsLatest)
        {
            State.Stamp.Renew();
        }
    }
}
