using System.Diagnostics;
using Microsoft.Build.Framework;

namespace Weft.Tasks;

/// <summary>A step that must reckon with other builds of the same project.</summary>
public abstract class TurnTask : WeftTask
{
    /// <summary>The id of this build's turn; empty if it has had none.</summary>
    [Output]
    public string TurnId { get; set; } = "";

    /// <summary>How long to wait for another build. Two builds that waited for each other would never end.</summary>
    public int PatienceSeconds { get; set; } = 600;

    private protected Turn Turn => new(FullPath(StatePrefix), TurnId);

    private protected static WeftException Overlap(string what, string advice = "") => new(
        Codes.OverlappingBuilds,
        $"Another build of this project, such as an IDE's, {what}. Let it finish, and build again.{advice}");

    private protected FileStream WaitForLock()
    {
        Turn turn = Turn;
        if (turn.TryLock() is FileStream free)
        {
            return free;
        }

        Log.LogMessage(MessageImportance.High, "Weft: waiting for another build of {0}.", AssemblyPath);

        // The project that has the lock may need this very node to go on.
        var engine = BuildEngine as IBuildEngine3;
        engine?.Yield();
        try
        {
            var clock = Stopwatch.StartNew();
            while (!IsCancelled && clock.Elapsed.TotalSeconds < PatienceSeconds)
            {
                Thread.Sleep(PollingInterval);
                if (turn.TryLock() is FileStream freed)
                {
                    return freed;
                }
            }

            throw Overlap(
                $"was still at work after {clock.Elapsed.TotalSeconds:F0} seconds",
                " If a target of that build has started this one, have it pass WeftNestedBuild=true.");
        }
        finally
        {
            engine?.Reacquire();
        }
    }
}
