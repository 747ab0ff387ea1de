namespace Weft.Tasks;

/// <summary>At the end of a build: accepts the work of later rewriters, so that the next build is a no-op.</summary>
public sealed class RenewStamp : WeftTask
{
    private protected override void Run() => State.RenewStamp();
}
