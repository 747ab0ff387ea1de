namespace Weft.Tasks;

/// <summary>Waits until no other build uses the project's obj/ folder. Begins a turn, or goes on with the given one.</summary>
public sealed class TakeTurn : TurnTask
{
    private protected override void Run()
    {
        if (Turn.IsHeld)
        {
            return;
        }

        bool isNew = TurnId.Length == 0;
        if (isNew && Turn.IsHeldByThisProcess)
        {
            // A node works on one project at a time, so the holder is waiting, perhaps for this very build.
            return;
        }

        if (isNew)
        {
            TurnId = Guid.NewGuid().ToString("N");
        }

        Turn.Hold(WaitForLock(), BuildEngine);
        if (isNew)
        {
            Turn.WriteId();
        }
        else if (!Turn.IsLatest)
        {
            Turn.Release();
            throw Overlap("ran after this one had compiled it");
        }
    }
}
