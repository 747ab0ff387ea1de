namespace Weft.Tasks;

/// <summary>After publishing: fails if another build has compiled meanwhile, since its unenhanced output may have been taken.</summary>
public sealed class EndPublish : TurnTask
{
    /// <summary>What <see cref="BeginPublish"/> found.</summary>
    public string? CompileTime { get; set; }

    private protected override void Run()
    {
        // In this order, since a build writes its id before it compiles.
        if (State.CompileTime != CompileTime && !Turn.IsLatest)
        {
            using FileStream fileLock = WaitForLock();
            State.Stamp.Delete();
            throw Overlap("compiled it while it was being published, so the published files may be unenhanced");
        }

        State.ForgetPublish();
    }
}
