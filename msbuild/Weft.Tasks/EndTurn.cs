using Microsoft.Build.Framework;

namespace Weft.Tasks;

/// <summary>Lets other builds use the project's obj/ folder, and fails if one has done so in spite of the lock.</summary>
public sealed class EndTurn : TurnTask
{
    /// <summary>The copy of the assembly in the output folder.</summary>
    public ITaskItem? Copy { get; set; }

    /// <summary>Whether the turn was for deleting the project's files.</summary>
    public bool HasCleaned { get; set; }

    private protected override void Run()
    {
        Turn turn = Turn;
        try
        {
            if (HasCleaned)
            {
                turn.DeleteId();
            }
            else if (turn.IsHeld && !turn.IsLatest)
            {
                // An unenhanced copy can have the size and the time of the enhanced file, and would then never be replaced.
                State.Stamp.Delete();
                if (File.Exists(FullPath(Copy)))
                {
                    File.Delete(FullPath(Copy));
                }

                throw Overlap("ran at the same time, and no file lock kept the two apart");
            }
        }
        finally
        {
            turn.Release();
        }
    }
}
