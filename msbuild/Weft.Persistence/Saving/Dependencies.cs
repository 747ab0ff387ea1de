using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Saving;

internal static class Dependencies
{
    /// <summary>
    /// The objects in their order, except that each comes after those that it refers to. A cycle is broken at a reference that
    /// can be null for a while, if it has one.
    /// </summary>
    public static List<ObjectState> TargetsFirst(IEnumerable<ObjectState> states, Func<ObjectState, Reference, ObjectState?> follow)
    {
        (List<ObjectState> ordered, bool hasCycle) = Sorted(states, follow);
        if (hasCycle)
        {
            (ordered, hasCycle) = Sorted(ordered, (state, reference) => reference.IsRequired ? follow(state, reference) : null);
        }

        return hasCycle ? Sorted(ordered, (state, reference) => reference.NeedsTarget ? follow(state, reference) : null).Ordered : ordered;
    }

    /// <summary>It does not recurse, since a chain of references can be as long as the save.</summary>
    private static (List<ObjectState> Ordered, bool HasCycle) Sorted(IEnumerable<ObjectState> states, Func<ObjectState, Reference, ObjectState?> follow)
    {
        var ordered = new List<ObjectState>();
        var isOnPath = new Dictionary<ObjectState, bool>();
        bool hasCycle = false;
        var path = new Stack<(ObjectState State, int Next)>();
        foreach (ObjectState start in states)
        {
            Enter(start);
            while (path.Count > 0)
            {
                (ObjectState state, int next) = path.Pop();
                if (next == state.Class.References.Length)
                {
                    ordered.Add(state);
                    if (state.Class.Table.Referrers.Count > 0)
                    {
                        isOnPath[state] = false;
                    }

                    continue;
                }

                path.Push((state, next + 1));
                Enter(follow(state, state.Class.References[next]));
            }
        }

        return (ordered, hasCycle);

        void Enter(ObjectState? state)
        {
            if (state is null)
            {
                return;
            }

            // Only an object that can be referred to can be reached twice.
            if (state.Class.Table.Referrers.Count > 0)
            {
                if (isOnPath.TryGetValue(state, out bool isOpen))
                {
                    hasCycle |= isOpen;
                    return;
                }

                isOnPath.Add(state, true);
            }

            path.Push((state, 0));
        }
    }

    /// <summary>
    /// Brings the objects of each table together, in their order, and each table after those that its objects refer to. The
    /// tables of a cycle stay as they are.
    /// </summary>
    public static List<ObjectState> ByTable(List<ObjectState> ordered, Func<ObjectState, Reference, ObjectState?> follow, Batching batching)
    {
        Table? first = ordered.FirstOrDefault()?.Class.Table;
        if (ordered.Count < ManyRows.Fewest || ordered.TrueForAll(state => state.Class.Table == first))
        {
            return ordered;
        }

        ILookup<Table, ObjectState> objects = ordered.ToLookup(state => state.Class.Table);
        Dictionary<Table, List<Table>> needs = objects.ToDictionary(group => group.Key, group => group
            .SelectMany(state => state.Class.References.Select(reference => follow(state, reference)?.Class.Table))
            .OfType<Table>().Distinct().Where(table => table != group.Key).ToList());
        List<Table> left = [.. objects.Select(group => group.Key)];
        var grouped = new List<ObjectState>(ordered.Count);
        while (left.Find(table => !needs[table].Exists(needs.ContainsKey)) is Table ready)
        {
            grouped.AddRange(objects[ready]);
            left.Remove(ready);
            needs.Remove(ready);
        }

        grouped.AddRange(ordered.Where(state => needs.ContainsKey(state.Class.Table)));
        batching.HasReordered |= !grouped.SequenceEqual(ordered);
        return grouped;
    }
}
