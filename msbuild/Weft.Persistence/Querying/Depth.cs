using System.Runtime.CompilerServices;

namespace Weft.Persistence.Querying;

/// <summary>Keeps a deep query from overflowing the stack, which would end the process.</summary>
internal static class Depth
{
    public const int Limit = 1000;

    public static void Check()
    {
        try
        {
            RuntimeHelpers.EnsureSufficientExecutionStack();
        }
        catch (InsufficientExecutionStackException)
        {
            throw Refusal.TooDeep("this thread's stack allows");
        }
    }

    /// <summary>Where the levels are counted, most need no look at the stack.</summary>
    public static void Check(int level)
    {
        if (level > Limit)
        {
            throw Refusal.TooDeep($"{Limit} levels");
        }

        if (level % 16 == 0)
        {
            Check();
        }
    }
}
