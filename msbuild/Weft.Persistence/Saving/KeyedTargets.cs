using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;
using Weft.Persistence.Tracking;

namespace Weft.Persistence.Saving;

/// <summary>The references that were set through their foreign-key members. With their targets, they are saved like any other.</summary>
internal sealed class KeyedTargets(Tracker tracker, SavePlan plan, Mode mode)
{
    private readonly List<(ObjectState Source, Reference Reference, ObjectId Key)> wanted = [];
    private readonly Dictionary<Table, Dictionary<ObjectId, ObjectState>> added = [];

    public void Collect(ObjectState source, Reference reference)
    {
        ObjectId key = source.IsNew ? reference.Members!.Held(source) : reference.CurrentKey(source);
        if (key != reference.StoredKey(source))
        {
            wanted.Add((source, reference, key));
        }
    }

    public async Task Resolve(Action<ObjectState, Reference, ObjectState?> point)
    {
        // A list has given these their targets, and the inserter sees that their members agree.
        wanted.RemoveAll(it => it.Source.IsNew && plan.TargetOf(it.Source, it.Reference) is not null);
        foreach (IGrouping<Table, ObjectId> keys in wanted.Where(it => !it.Key.IsEmpty).GroupBy(it => it.Reference.Target.Table, it => it.Key))
        {
            await tracker.Loader.LoadKeys(keys.Key, [.. keys.Distinct().Where(key => tracker.Known(keys.Key, key) is null)], mode);
        }

        // A new object may have its key from a reference that is itself among these.
        foreach ((ObjectState source, Reference reference, ObjectId key) in wanted.OrderBy(it => it.Reference.Target.Table.KeyDepth))
        {
            point(source, reference, key.IsEmpty ? null : await Find(source, reference, key));
        }
    }

    private async Task<ObjectState> Find(ObjectState source, Reference reference, ObjectId key)
    {
        ObjectState? target = Added(reference.Target.Table).TryGetValue(key, out ObjectState? fresh)
            ? fresh
            : await tracker.Loader.Find(reference.Target, key, mode);
        return reference.Target.Type.IsInstanceOfType(target?.Target) ? target! : throw new PersistenceException(
            $"In {source.Describe()}, {string.Join(" and ", reference.Members!.Members.Select(it => it.Name))} is {key}, and there is no such " +
            $"{reference.Target.Name}, so nothing was saved. Give it the key of one, or set {reference.Purpose}.");
    }

    private Dictionary<ObjectId, ObjectState> Added(Table table)
    {
        if (!added.TryGetValue(table, out Dictionary<ObjectId, ObjectState>? byKey))
        {
            added.Add(table, byKey = []);
            foreach (ObjectState state in tracker.Queue.Where(state => state is { IsNew: true, IsDeleted: false } && state.Class.Table == table))
            {
                byKey[plan.OwnKey(state)] = state;
            }
        }

        return byKey;
    }
}
