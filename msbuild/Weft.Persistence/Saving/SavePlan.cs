using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;
using Weft.Persistence.Tracking;

namespace Weft.Persistence.Saving;

/// <summary>A list that differs from its stored entries.</summary>
internal sealed class ListChange(ObjectState owner, ListMember list)
{
    public ObjectState Owner => owner;

    public ListMember List => list;

    public List<ListEntry> Kept { get; } = [];

    public List<ListEntry> Removed { get; } = [];

    public List<ListEntry> Added { get; } = [];
}

/// <summary>
/// Works out what a save must do to relations: which objects they bring in, where each reference is to point, and what
/// is to be deleted. It changes no field, and <see cref="Abandon"/> undoes the little else that it does.
/// </summary>
internal sealed class SavePlan(Tracker tracker, Mode mode)
{
    private static readonly ObjectId NoGuid = Guid.Empty;

    private readonly List<ObjectState> discovered = [];
    private readonly List<ObjectState> orphans = [];
    private readonly List<(ObjectState Child, ObjectState Owner)> gained = [];

    /// <summary>The children that have moved to a relation that owns them, and so need none that they were in before.</summary>
    private readonly HashSet<ObjectState> adopted = [];

    /// <summary>The references that change, whichever side of the relation was edited.</summary>
    public Dictionary<(ObjectState Source, Reference Reference), ObjectState?> Targets { get; } = [];

    public List<ListChange> Lists { get; } = [];

    public HashSet<ObjectState> Doomed { get; } = [];

    public DeleteRules Rules { get; } = new(tracker.Database);

    public async Task Make()
    {
        foreach (Table table in tracker.Queue.Where(state => state.IsDeleted).Select(state => state.Class.Table).Distinct().ToList())
        {
            await Rules.Learn(table, mode);
        }

        var keyed = new KeyedTargets(tracker, this, mode);
        CollectAll(keyed);
        await keyed.Resolve(Point);
        await MoveChildren();
        await Cascade();
        await CheckLostTargets();
    }

    private void CollectAll(KeyedTargets keyed)
    {
        // The queue grows as relations lead to further objects.
        for (int index = 0; index < tracker.Queue.Count; index++)
        {
            ObjectState state = tracker.Queue[index];
            CheckVersion(state);
            if (!state.IsDeleted && (state.IsNew || state.HasSlots))
            {
                Collect(state, keyed);
            }
            else if (state.IsDeleted && state.HasSlots)
            {
                CollectRescued(state);
            }
        }
    }

    /// <summary>The statements compare the row with the version that was loaded, so only that is left to compare with the supplied one.</summary>
    private void CheckVersion(ObjectState state)
    {
        if (!state.IsNew
            && ((state.Class.Table.Version?.Member is ScalarMember member && !state.Version.Equals(member.StoredValue(state)))
                || (tracker.ExpectedVersions.TryGetValue(state, out long expected) && expected != state.Version)))
        {
            throw ConcurrencyException.Unexpected(state);
        }
    }

    private async Task MoveChildren()
    {
        foreach (KeyValuePair<(ObjectState Source, Reference Reference), ObjectState?> change in Targets)
        {
            (ObjectState source, Reference reference) = change.Key;
            if (reference.IsOwned)
            {
                // A write to a foreign-key member has not loaded what the reference owned.
                await (reference.Members is null || reference.StoredKey(source).IsEmpty
                    ? Task.CompletedTask
                    : tracker.Loader.Find(reference.Target, reference.StoredKey(source), mode));
                Move(reference.StoredTarget(source), null);
                Move(change.Value, source);
            }

            if (reference.Inverse is not { IsOwned: true })
            {
                continue;
            }

            // Another owner in the same relation leaves the child's owners in other relations their say.
            if (change.Value is ObjectState owner && !reference.StoredKey(source).IsEmpty)
            {
                gained.Add((source, owner));
            }
            else
            {
                Move(source, change.Value);
            }
        }
    }

    /// <summary>Where a changed reference ends up: nowhere, if its target is deleted.</summary>
    public ObjectState? TargetOf(ObjectState source, Reference reference) =>
        Targets.TryGetValue((source, reference), out ObjectState? target) && Survives(target) ? target : null;

    /// <summary>The key that a new object has from its members and its targets; empty if it is yet to get one.</summary>
    public ObjectId OwnKey(ObjectState state)
    {
        Table table = state.Class.Table;
        if (table.Key.Single is Column only && state.Class.KeyReferences.Length == 0)
        {
            ObjectId own = only.Member is null ? default : ObjectId.From(only.Member.StoredValue(state));
            return table.IsKeyGenerated && (own == 0 || own == NoGuid) ? default : own;
        }

        object?[] parts = Array.ConvertAll(table.Key.Columns, column => column.Member?.StoredValue(state));
        foreach (Reference reference in state.Class.KeyReferences)
        {
            if (TargetOf(state, reference) is not ObjectState target)
            {
                continue;
            }

            ObjectId key = target.Key.IsEmpty && target.Class.Table.KeyDepth < table.KeyDepth ? OwnKey(target) : target.Key;
            foreach ((Column column, int part) in reference.Columns.Columns.Select((column, part) => (column, part)))
            {
                if (column.IsKey && (column.Member?.IsUnset(parts[column.Ordinal]) ?? true) && (!key.IsEmpty || reference.NeedsTarget))
                {
                    parts[column.Ordinal] = key.Part(part);
                }
            }
        }

        return ObjectId.FromParts(parts);
    }

    public bool Survives(ObjectState? state) => state is not null && (Doomed.Count == 0 || !Doomed.Contains(state));

    public void Abandon()
    {
        discovered.ForEach(tracker.Detach);
        tracker.Queue.RemoveAll(state => state.IsDetached);
        TakeBackKeys();
    }

    public void TakeBackKeys()
    {
        foreach (ObjectState state in tracker.Queue.Where(state => state.IsNew))
        {
            state.Key = default;
        }
    }

    private void Collect(ObjectState state, KeyedTargets keyed)
    {
        foreach (Reference reference in state.Class.References)
        {
            if (state.IsNew ? reference.HasField && reference.Differs(state) : reference.IsPointedElsewhere(state))
            {
                Point(state, reference, state.Read(reference) is object target ? Reach(target) : null);
            }
            else if (reference.Members is not null)
            {
                keyed.Collect(state, reference);
            }
        }

        foreach (ListMember list in state.Class.Lists)
        {
            if (state.IsNew || state[list].IsChanged || (state[list].IsWatched && list.Differs(state)))
            {
                Collect(state, list);
            }
        }
    }

    private void Collect(ObjectState state, ListMember list)
    {
        // A link that someone else had removed leaves its object in the list when this manager deletes it.
        var deleted = new HashSet<object?>(
            list.Stored(state).Select(entry => entry.Item.Target).Where(item => item.State is null), Identity.Comparer);
        List<ObjectState> items = [.. list.Current(state).Where(item => !deleted.Contains(item)).Select(item => Reach(item ?? throw new PersistenceException(
            $"The list {list.Name} of {state.Describe()} holds a null. Remove it.")))];
        var change = new ListChange(state, list);
        if (list.Link?.Position is null)
        {
            CompareAsSets(list.Stored(state), items, change);
        }
        else
        {
            CompareInOrder(list.Stored(state), items, change);
        }

        Lists.Add(change);
        if (list.Back is Reference back)
        {
            change.Removed.ForEach(entry => Point(entry.Item, back, null));
            change.Added.ForEach(entry => Point(entry.Item, back, state));
        }
        else if (list.IsOwned)
        {
            orphans.AddRange(change.Removed.Select(entry => entry.Item).Except(items));
            change.Added.ForEach(entry => Move(entry.Item, state));
        }
    }

    /// <summary>An item that was taken out of a deleted object's list is neither deleted with it nor in its way.</summary>
    private void CollectRescued(ObjectState owner)
    {
        foreach (ListMember list in owner.Class.Lists)
        {
            if (list is { IsOwned: false, Back: Reference back } && Rules.Of(back) is OnDelete.Cascade or OnDelete.Restrict)
            {
                list.TakenOut(owner).ForEach(item => Point(item, back, null));
            }
        }
    }

    private static void CompareAsSets(List<ListEntry> stored, List<ObjectState> items, ListChange change)
    {
        var unmatched = new HashSet<ObjectState>(items);
        var known = new HashSet<ObjectState>(stored.Select(entry => entry.Item));
        change.Removed.AddRange(stored.Where(entry => !unmatched.Contains(entry.Item)));
        foreach (ObjectState item in items.Where(unmatched.Remove))
        {
            (known.Contains(item) ? change.Kept : change.Added).Add(new ListEntry(item, 0));
        }
    }

    /// <summary>Keeps the rows that still start the list, so that removing and appending touch no others.</summary>
    private static void CompareInOrder(List<ListEntry> stored, List<ObjectState> items, ListChange change)
    {
        foreach (ListEntry entry in stored)
        {
            bool isNext = change.Kept.Count < items.Count && items[change.Kept.Count] == entry.Item;
            (isNext ? change.Kept : change.Removed).Add(entry);
        }

        long position = change.Kept.Count == 0 ? 0 : change.Kept[change.Kept.Count - 1].Position + 1;
        change.Added.AddRange(items.Skip(change.Kept.Count).Select(item => new ListEntry(item, position++)));
    }

    private ObjectState Reach(object target)
    {
        ObjectState? state = tracker.StateOf(target);
        if (state is null)
        {
            discovered.Add(state = tracker.AddReached(target));
        }

        return state;
    }

    private void Point(ObjectState source, Reference reference, ObjectState? target)
    {
        Targets.TryGetValue((source, reference), out ObjectState? earlier);
        if (earlier is not null && target is not null && earlier != target)
        {
            throw new PersistenceException(
                $"Through {reference.Inverse?.Path}, {source.Describe()} is to belong both to {earlier.Describe()} " +
                $"and to {target.Describe()}. Give it to one of them.");
        }

        Targets[(source, reference)] = target ?? earlier;
        tracker.Enqueue(source);
    }

    private void Move(ObjectState? child, ObjectState? owner)
    {
        if (child is null)
        {
            return;
        }

        if (owner is null)
        {
            orphans.Add(child);
        }
        else
        {
            adopted.Add(child);
            gained.Add((child, owner));
        }
    }

    private async Task Cascade()
    {
        var pending = new Stack<ObjectState>(
            tracker.Queue.Where(state => state.IsDeleted).Concat(orphans.Where(it => !adopted.Contains(it))));
        ILookup<ObjectState, ObjectState>? newcomers = null;
        ILookup<ObjectState?, (ObjectState Source, Reference Reference)>? arrivals = null;
        while (pending.Count > 0)
        {
            ObjectState owner = pending.Pop();
            if (Doomed.Add(owner))
            {
                owner.Class.CheckWritable();
                await Rules.Learn(owner.Class.Table, mode);
                newcomers ??= gained.ToLookup(entry => entry.Owner, entry => entry.Child);
                arrivals ??= Targets.ToLookup(change => change.Value, change => change.Key);
                foreach (ObjectState child in (await Children(owner)).Where(it => !adopted.Contains(it)).Concat(newcomers[owner])
                    .Concat(arrivals[owner].Where(it => Rules.Of(it.Reference) == OnDelete.Cascade).Select(it => it.Source))
                    .Concat(await Dependents(owner)))
                {
                    pending.Push(child);
                }
            }
        }
    }

    /// <summary>What the database would delete with an object. As objects, they leave their own relations in order too.</summary>
    private async Task<List<ObjectState>> Dependents(ObjectState target)
    {
        var dependents = new List<ObjectState>();
        foreach (Reference reference in DeleteRules.ReferencesTo(target).Where(it => !target.IsNew && Rules.Of(it) == OnDelete.Cascade))
        {
            dependents.AddRange((await tracker.Loader.LoadReferrers(reference, target, mode)).Where(source => !Targets.ContainsKey((source, reference))));
        }

        return dependents;
    }

    /// <summary>Refuses the changed references that would become null although nobody set them to null, and may not.</summary>
    private async Task CheckLostTargets()
    {
        foreach (KeyValuePair<(ObjectState Source, Reference Reference), ObjectState?> change in Targets)
        {
            (ObjectState source, Reference reference) = change.Key;
            if (Survives(change.Value) || !Survives(source))
            {
                continue;
            }

            if (change.Value is ObjectState doomed)
            {
                await Rules.CheckCanLose(reference, source.Describe(), doomed, mode);
            }
            else if (reference.IsEdited(source) && (reference.Members is not null || source.Read(reference) is null))
            {
                if (reference.IsNotNull)
                {
                    throw RowChecks.Missing(source, reference.Purpose);
                }
            }
            else if (reference.IsRequired)
            {
                throw new PersistenceException(
                    $"{source.Describe()} was taken out of {reference.Inverse?.Path}, but {(reference.HasField ? reference.Path : "its foreign key")} is required or not " +
                    "nullable, so nothing was saved. Delete it, put it into another list, or make the list Owned.");
            }
        }
    }

    /// <summary>What an object owns now, and what it owned when it was last saved.</summary>
    private async Task<IEnumerable<ObjectState>> Children(ObjectState owner)
    {
        var children = new List<object?>();
        foreach (Member member in owner.Class.Fields.Where(it => it is Reference { IsOwned: true } or ListMember { IsOwned: true }))
        {
            await (owner.IsNew ? Task.CompletedTask : member.LoadRelation(owner, mode));
            children.AddRange(member is ListMember list
                ? list.Current(owner).Concat(list.Stored(owner).Select(entry => entry.Item.Target)).Where(item => !HasMoved(item, list))
                : [owner.Read(member), ((Reference)member).StoredTarget(owner)?.Target]);
        }

        return children.OfType<object>().Select(tracker.StateOf).OfType<ObjectState>();
    }

    private bool HasMoved(object? item, ListMember list) =>
        list.Back is not null && ObjectState.Of(item) is ObjectState state
        && Targets.TryGetValue((state, list.Back), out ObjectState? owner) && owner is not null;
}
