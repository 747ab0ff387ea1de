using System.Collections.Concurrent;

namespace Weft.Persistence.Querying;

/// <summary>The plans of all managers. When the recent ones fill their half, those that were not used since the last time go.</summary>
internal static class PlanCache
{
    private const int Half = 1000;

    private static readonly object Turn = new();
    private static volatile ConcurrentDictionary<QueryKey, Plan> recent = new();
    private static volatile ConcurrentDictionary<QueryKey, Plan> earlier = new();
    private static int count;

    public static Plan Get<TState>(QueryKey key, TState state, Func<TState, Plan> make)
    {
        if (recent.TryGetValue(key, out Plan? plan))
        {
            return plan;
        }

        plan = earlier.TryGetValue(key, out Plan? kept) ? kept : make(state);
        lock (Turn)
        {
            if (++count > Half)
            {
                (earlier, recent, count) = (recent, new(), 1);
            }

            recent[key] = plan;
        }

        return plan;
    }
}
