using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;

namespace Weft.Persistence.Tracking;

/// <summary>The objects of one manager, and which of them the next save must look at.</summary>
internal sealed class Tracker
{
    private readonly Dictionary<Table, IdentityMap> identities = [];
    private readonly List<(ObjectState State, Member Member)> watched = [];
    private object?[] scratch = [];
    private ClassMap? lastClass;

    public Tracker(Database database) => (Database, Loader) = (database, new Loader(this, database));

    public Database Database { get; }

    public Loader Loader { get; }

    /// <summary>The objects that are new, deleted or perhaps changed, in the order in which that happened.</summary>
    public List<ObjectState> Queue { get; } = [];

    public bool IsDisposed => Database.IsDisposed;

    public IdentityMap Identities(Table table) =>
        identities.TryGetValue(table, out IdentityMap? map) ? map : identities[table] = new IdentityMap();

    public ObjectState? Known(Table table, ObjectId key) =>
        !key.IsEmpty && Identities(table).ByKey.TryGetValue(key, out ObjectState? state) ? state : null;

    /// <summary>The object's state, or null if it has no manager.</summary>
    public ObjectState? StateOf(object target)
    {
        ObjectState? state = ObjectState.Of(target);
        return state is null || state.Tracker == this
            ? state
            : throw new PersistenceException(
                $"The object, {state.Describe()}, belongs to another manager. Load it through this one.");
    }

    public ObjectState AddNew(object target)
    {
        Type type = target.GetType();
        lastClass = lastClass?.Type == type ? lastClass : AssemblyMap.ClassOf(type);
        var state = new ObjectState(this, lastClass, (IPersistent)target) { IsNew = true };
        Enqueue(state);
        return state;
    }

    public void Enqueue(ObjectState state)
    {
        if (!state.IsQueued)
        {
            state.IsQueued = true;
            Queue.Add(state);
        }
    }

    public void Watch(ObjectState state, Member member)
    {
        if (!state[member].IsWatched)
        {
            member.Remember(state);
            state[member].IsWatched = true;
            watched.Add((state, member));
        }
    }

    /// <summary>Queues the objects whose watched members have changed.</summary>
    public void DetectChanges()
    {
        watched.RemoveAll(entry => entry.State.IsDetached);
        foreach ((ObjectState state, Member member) in watched)
        {
            if (!state.IsQueued && member.Differs(state))
            {
                Enqueue(state);
            }
        }
    }

    /// <summary>Makes a plain object again of one whose row is gone.</summary>
    public void Detach(ObjectState state)
    {
        if (!state.IsNew)
        {
            Identities(state.Class.Table).ByKey.Remove(state.Key);
            foreach (ListMember list in state.Class.Lists.Where(list => !state[list].IsLoaded))
            {
                list.Empty(state);
            }
        }

        state.Target.State = null;
    }

    /// <summary>Takes an object that someone else has deleted out of all relations, so that no save inserts it again.</summary>
    public void Forget(ObjectState gone)
    {
        Table table = gone.Class.Table;
        foreach (Reference reference in table.Referrers)
        {
            foreach (ObjectState source in Instances(reference.Owner))
            {
                if (reference.StoredKey(source) == gone.Key)
                {
                    source[reference].Stored = null;
                }

                if (reference.HasField && ReferenceEquals(source.Read(reference), gone.Target))
                {
                    source.Write(reference, null);
                }
            }
        }

        IEnumerable<ListMember?> lists =
            gone.Class.References.Select(it => it.Inverse).Concat(table.Links.Select(link => link.Opposite.List));
        foreach (ListMember list in lists.OfType<ListMember>())
        {
            foreach (ObjectState owner in Instances(list.Owner).Where(it => it.IsNew || it[list].IsLoaded))
            {
                list.Stored(owner).RemoveAll(entry => entry.Item == gone);
                if (list.Current(owner).Any(item => ReferenceEquals(item, gone.Target)))
                {
                    list.Fill(owner, list.Current(owner).Where(item => !ReferenceEquals(item, gone.Target)).ToList());
                }
            }
        }

        Queue.Remove(gone);
        Detach(gone);
    }

    /// <summary>A row for use until the next call.</summary>
    public object?[] ScratchRow(int length) => scratch.Length >= length ? scratch : scratch = new object?[length];

    private IEnumerable<ObjectState> Instances(ClassMap map) => Identities(map.Table).ByKey.Values
        .Concat(Queue.Where(state => state.IsNew)).Where(state => map.Type.IsInstanceOfType(state.Target));
}
