using Weft.Persistence.Generated;

namespace Weft.Persistence.Tracking;

/// <summary>A manager's objects of one table, by key. Most are never looked up, so the index is made on demand.</summary>
internal sealed class IdentityMap
{
    private Dictionary<ObjectId, ObjectState> index = [];
    private List<ObjectState> waiting = [];

    public bool IsEmpty => index.Count + waiting.Count == 0;

    public Dictionary<ObjectId, ObjectState> ByKey
    {
        get
        {
            if (waiting.Count > 0)
            {
                index = index.Count == 0 ? new(waiting.Count) : index;
                waiting.ForEach(state => index[state.Key] = state);
                waiting = [];
            }

            return index;
        }
    }

    /// <summary>Takes the place of any earlier object with that key.</summary>
    public void Put(ObjectState state) => waiting.Add(state);

    /// <summary>Fills an empty map, and keeps the list. If two objects have one key, it stays empty and returns false.</summary>
    public bool TryStart(List<ObjectState> states)
    {
        waiting = states;
        if (AreAscending(states) || ByKey.Count == states.Count)
        {
            return true;
        }

        index.Clear();
        return false;
    }

    private static bool AreAscending(List<ObjectState> states)
    {
        for (int at = 1; at < states.Count; at++)
        {
            if (!states[at - 1].Key.IsSmallerInteger(states[at].Key))
            {
                return false;
            }
        }

        return true;
    }
}
