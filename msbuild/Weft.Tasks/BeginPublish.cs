using Microsoft.Build.Framework;

namespace Weft.Tasks;

/// <summary>
/// Before publishing, which takes the assembly from obj/: refuses one that Weft did not finish. The lock is not kept,
/// because some kinds of project build themselves again while they are published. <see cref="EndPublish"/> checks instead.
/// </summary>
public sealed class BeginPublish : TurnTask
{
    /// <summary>Whether the files will be copied, and not only listed.</summary>
    public bool WillCopy { get; set; }

    /// <summary>The id of the turn that left the assembly as it is.</summary>
    [Output]
    public string? LatestTurnId { get; set; }

    /// <summary>When the assembly was compiled.</summary>
    [Output]
    public string? CompileTime { get; set; }

    private protected override void Run()
    {
        using FileStream fileLock = WaitForLock();
        bool hasBuilt = TurnId.Length > 0;
        if (!(hasBuilt && Turn.IsLatest) && !State.Stamp.MatchesAssembly)
        {
            throw hasBuilt ? Overlap("came after this one, and did not finish enhancing the assembly") : new WeftException(
                Codes.NotEnhanced,
                "This assembly cannot be published without a build, because the last build did not finish enhancing "
                + "it. Build the project first. To publish a build that had Weft turned off, pass "
                + "-p:WeftEnabled=false again.");
        }

        if (WillCopy)
        {
            (LatestTurnId, CompileTime) = (Turn.LatestId, State.CompileTime);
            State.NotePublish();
        }
    }
}
