using Weft.Persistence.Generated;

namespace Weft.Persistence.Tracking;

/// <summary>A manager's objects of one table, by key. Most are never looked up, so the index is made on demand.</summary>
internal sealed class IdentityMap
{
    private Dictionary<ObjectId, ObjectState> index = [];
    private List<Batch> batches = [];
    private List<ObjectState> waiting = [];
    private int unindexed;

    public bool IsEmpty => index.Count + unindexed == 0;

    public Dictionary<ObjectId, ObjectState> ByKey
    {
        get
        {
            if (unindexed > 0)
            {
                index = index.Count == 0 ? new(unindexed) : index;
                foreach (ObjectState state in batches.SelectMany(batch => batch.WakeAll()).Concat(waiting))
                {
                    index[state.Key] = state;
                }

                (batches, waiting, unindexed) = ([], [], 0);
            }

            return index;
        }
    }

    /// <summary>Takes the place of any earlier object with that key.</summary>
    public void Put(ObjectState state)
    {
        waiting.Add(state);
        unindexed++;
    }

    /// <summary>Fills an empty map. If two objects have one key, it stays empty and returns false.</summary>
    public bool TryStart(List<Batch> loaded, bool areKnownDistinct)
    {
        int count = loaded.Sum(batch => batch.Count);
        (batches, unindexed) = (loaded, count);
        if (areKnownDistinct || ByKey.Count == count)
        {
            return true;
        }

        index.Clear();
        return false;
    }
}
