using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;
using Weft.Persistence.Tracking;

namespace Weft.Persistence.Saving;

/// <summary>After the commit: makes the objects say what the database now says, on both sides of each relation.</summary>
internal sealed class Settlement(Tracker tracker, SavePlan plan, RowWriter written)
{
    private readonly ListEdits edits = new();

    /// <summary>The objects whose lists were changed to match the other side.</summary>
    public IEnumerable<ObjectState> EditedOwners => edits.Owners;

    public void Run()
    {
        // Keys come first, since a set may tell its items apart by them.
        foreach (ObjectState state in tracker.Queue)
        {
            if (state.IsNew && plan.Survives(state))
            {
                state.Class.Table.WriteKey(state.Target, state.Key);
                state.Class.Table.WriteVersion(state.Target, 0);
            }
        }

        plan.Lists.ForEach(Settle);
        foreach ((ObjectState source, Reference reference) in plan.Targets.Keys.Where(it => plan.Survives(it.Source)))
        {
            Point(source, reference, plan.TargetOf(source, reference));
        }

        foreach ((ObjectState source, Reference reference) in written.Deleter.Cleared.Where(it => !plan.Targets.ContainsKey(it)))
        {
            Point(source, reference, null);
        }

        written.Deleter.Unlinked.ForEach(link => edits.Remove(link.Owner, link.List, link.Item));
        foreach (ObjectState state in plan.Doomed)
        {
            foreach (Reference reference in state.Class.References)
            {
                edits.Remove(reference.StoredTarget(state), reference.Inverse, state);
            }
        }

        written.Updater.Updated.ForEach(state => state.Class.Table.WriteVersion(state.Target, ++state.Version));
        tracker.ExpectedVersions.Clear();
        tracker.Queue.ForEach(Clean);
        tracker.Queue.Clear();

        // Last, since a list's event handlers may make changes for the next save.
        edits.Apply(plan.Survives);
        foreach (ObjectState state in plan.Doomed)
        {
            tracker.Detach(state);
        }

        tracker.Queue.RemoveAll(state => state.IsDetached);
    }

    private void Settle(ListChange change)
    {
        (ObjectState owner, ListMember list) = (change.Owner, change.List);
        if (!plan.Survives(owner))
        {
            return;
        }

        // An object that is deleted, now or earlier, is stored for as long as the list holds it.
        List<ListEntry> stale = change.Removed.FindAll(entry => entry.Item.Target.State is null);
        list.SetStored(owner, [.. change.Kept, .. change.Added, .. stale]);
        foreach (ListEntry entry in change.Added.Where(entry => !plan.Survives(entry.Item)).Concat(stale))
        {
            edits.Remove(owner, list, entry.Item);
        }

        if (list.Link?.Opposite.List is ListMember opposite)
        {
            change.Removed.ForEach(entry => edits.Remove(entry.Item, opposite, owner));
            change.Added.ForEach(entry => edits.Add(entry.Item, opposite, owner));
        }
    }

    private void Point(ObjectState source, Reference reference, ObjectState? target)
    {
        if (reference.StoredTarget(source) is ObjectState previous && previous != target)
        {
            edits.Remove(previous, reference.Inverse, source);
        }

        edits.Add(target, reference.Inverse, source);
        source[reference].Stored = target?.Key.Value;
        reference.Members?.ShowStored(source);
        if (reference.HasField)
        {
            source.Write(reference, target?.Target);
            source[reference].IsLoaded = true;
        }
    }

    private void Clean(ObjectState state)
    {
        state.IsQueued = false;
        if (!plan.Survives(state))
        {
            return;
        }

        if (state.IsNew)
        {
            tracker.Identities(state.Class.Table).Put(state);
        }

        foreach (Member member in state.Class.Fields)
        {
            if (state.HasSlots && state[member].IsWatched)
            {
                member.Remember(state);
            }
            else if (member is DataMember { IsMutable: true } && (state.IsNew || state[member].IsChanged)
                && state.Read(member) is not null)
            {
                // Whoever supplied the value may still hold it.
                tracker.Watch(state, member);
            }

            if (state.HasSlots)
            {
                state[member].IsChanged = false;
            }
        }

        state.IsNew = false;
    }
}
