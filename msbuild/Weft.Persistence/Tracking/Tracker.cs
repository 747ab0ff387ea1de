using System.Runtime.CompilerServices;
using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;
using Weft.Persistence.Transactions;

namespace Weft.Persistence.Tracking;

/// <summary>The objects of one manager, and which of them the next save must look at.</summary>
internal sealed class Tracker
{
    private readonly Dictionary<Table, IdentityMap> identities = [];
    private readonly List<(ObjectState State, Member Member)> watched = [];
    private readonly ConditionalWeakTable<object, string> gone = new();
    private object?[] scratch = [];
    private ClassMap? lastClass;

    public Tracker(Database database) => (Database, Loader, Rollbacks) = (database, new Loader(this, database), new Rollbacks(this));

    public Database Database { get; }

    public Loader Loader { get; }

    public Rollbacks Rollbacks { get; }

    public ListHolders Lists { get; } = new();

    /// <summary>The objects that are new, deleted or perhaps changed, in the order in which that happened.</summary>
    public List<ObjectState> Queue { get; } = [];

    /// <summary>The versions that the user has supplied for the next save.</summary>
    public Dictionary<ObjectState, long> ExpectedVersions { get; } = [];

    public bool IsDisposed => Database.IsDisposed;

    /// <summary>The tables of which there may be objects.</summary>
    public IEnumerable<Table> Tables => identities.Keys.Concat(Queue.Select(state => state.Class.Table)).Distinct();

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
            : throw new PersistenceException($"The object, {state.Describe()}, belongs to another manager. " + (state.IsNew
                ? "Save it there and load it through this one, or dispose the other first."
                : "Load it through this one, with Find."));
    }

    public ClassMap ClassOf(object target) =>
        lastClass?.Type == target.GetType() ? lastClass : lastClass = AssemblyMap.ClassOf(target.GetType());

    public ObjectState AddNew(object target)
    {
        ClassOf(target).CheckWritable();
        var state = new ObjectState(this, ClassOf(target), (IPersistent)target) { IsNew = true };
        Enqueue(state);
        return state;
    }

    /// <summary>As <see cref="AddNew"/>, for an object that only a relation leads to.</summary>
    public ObjectState AddReached(object target) => gone.TryGetValue(target, out string? name)
        ? throw new PersistenceException(
            $"Someone else has deleted {name}, but a relation still leads to it. Take it out, or add it to insert it again.")
        : AddNew(target);

    public void NoteGone(ObjectState state)
    {
        gone.Remove(state.Target);
        gone.Add(state.Target, state.Describe());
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
            // A new object may have taken the key.
            if (Known(state.Class.Table, state.Key) == state)
            {
                Identities(state.Class.Table).ByKey.Remove(state.Key);
            }

            foreach (ListMember list in state.Class.Lists.Where(list => !state[list].IsLoaded))
            {
                list.Empty(state);
            }
        }

        Array.ForEach(state.Class.Lists, list => Lists.Release(state, list));
        Rollbacks.Forget(state);
        ExpectedVersions.Remove(state);
        state.Target.State = null;
    }

    /// <summary>A row for use until the next call.</summary>
    public object?[] ScratchRow(int length) => scratch.Length >= length ? scratch : scratch = new object?[length];
}
