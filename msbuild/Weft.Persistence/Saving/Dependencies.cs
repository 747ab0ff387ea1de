using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Saving;

internal static class Dependencies
{
    /// <summary>
    /// The objects in their order, except that each comes after those that it refers to, as far as cycles allow.
    /// It does not recurse, since a chain of references can be as long as the save.
    /// </summary>
    public static List<ObjectState> TargetsFirst(
        IEnumerable<ObjectState> states, Func<ObjectState, Reference, ObjectState?> follow)
    {
        var ordered = new List<ObjectState>();
        var seen = new HashSet<ObjectState>();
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
                    continue;
                }

                path.Push((state, next + 1));
                Enter(follow(state, state.Class.References[next]));
            }
        }

        return ordered;

        void Enter(ObjectState? state)
        {
            // Only an object that can be referred to can be reached twice.
            if (state is not null && (state.Class.Table.Referrers.Count == 0 || seen.Add(state)))
            {
                path.Push((state, 0));
            }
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
