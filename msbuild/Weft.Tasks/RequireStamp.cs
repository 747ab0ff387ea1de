namespace Weft.Tasks;

/// <summary>Before publishing without a build: refuses an assembly that Weft did not finish.</summary>
public sealed class RequireStamp : WeftTask
{
    private protected override void Run()
    {
        if (!State.IsFinished)
        {
            throw new WeftException(
                Codes.NotEnhanced,
                "This assembly cannot be published without a build, because the last build did not finish enhancing "
                + "it. Build the project first. To publish a build that had Weft turned off, pass "
                + "-p:WeftEnabled=false again.");
        }
    }
}
