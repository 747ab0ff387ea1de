namespace Weft.Tasks;

/// <summary>At the end of a build: accepts what rewriters that ran after Weft did, so that the next build is a no-op.</summary>
public sealed class RenewStamp : WeftTask
{
    private protected override void Run()
    {
        if (State.HasStamp)
        {
            State.WriteStamp();
        }
    }
}
