using Microsoft.Build.Utilities;

namespace Weft.Tasks;

/// <summary>Tells the user of <c>dotnet watch</c>, once, that edits bypass Weft.</summary>
public sealed class ExplainHotReload : Task
{
    private static int timesAsked;

    /// <inheritdoc/>
    public override bool Execute()
    {
        // dotnet watch hides a build's messages, and a warning could fail the build. This runs in the process that owns
        // the terminal, so it can write there.
        if (Interlocked.Increment(ref timesAsked) == 1)
        {
            Console.Error.WriteLine(
                "Weft: a method that hot reload changes runs unenhanced until the next build. Press Ctrl+R to build.");
        }

        return true;
    }
}
