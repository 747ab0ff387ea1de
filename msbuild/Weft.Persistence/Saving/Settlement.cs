using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;
using Weft.Persistence.Tracking;

namespace Weft.Persistence.Saving;

/// <summary>After the commit: makes the objects say what the database now says, on both sides of each relation.</summary>
internal sealed class Settlement(Tracker tracker, SavePlan plan, RowWriter written)
{
    private readonly Dictionary<(ObjectState Owner, ListMember List), ListEdit> edits = [];

    public void Run()
    {
        // Keys come first, since a set may tell its items apart by them.
        foreach (ObjectState state in tracker.Queue)
        {
            if (state.IsNew && plan.Survives(state))
            {
                state.Class.Table.WriteKey(state.Target, state.Key);
            }
        }

        plan.Lists.ForEach(Settle);
        foreach ((ObjectState source, Reference reference) in plan.Targets.Keys.Where(it => plan.Survives(it.Source)))
        {
            Point(source, reference, plan.TargetOf(source, reference));
        }

        foreach ((ObjectState source, Reference reference) in written.Cleared.Where(it => !plan.Targets.ContainsKey(it)))
        {
            Point(source, reference, null);
        }

        written.Unlinked.ForEach(link => Edit(link.Owner, link.List)?.Removed.Add(link.Item));
        foreach (ObjectState state in plan.Doomed)
        {
            foreach (Reference reference in state.Class.References)
            {
                Edit(reference.StoredTarget(state), reference.Inverse)?.Removed.Add(state);
            }
        }

        foreach (KeyValuePair<(ObjectState Owner, ListMember List), ListEdit> edit in edits)
        {
            edit.Value.Apply(edit.Key.Owner, edit.Key.List);
        }

        foreach (ObjectState state in plan.Doomed)
        {
            tracker.Detach(state);
        }

        written.Updated.ForEach(state => state.Version++);
        tracker.Queue.ForEach(Clean);
        tracker.Queue.Clear();
    }

    private void Settle(ListChange change)
    {
        (ObjectState owner, ListMember list) = (change.Owner, change.List);
        if (!plan.Survives(owner))
        {
            return;
        }

        list.SetStored(owner, [.. change.Kept, .. change.Added]);
        foreach (ListEntry entry in change.Added.Where(entry => !plan.Survives(entry.Item)))
        {
            Edit(owner, list)?.Removed.Add(entry.Item);
        }

        if (list.Link?.Opposite.List is ListMember opposite)
        {
            change.Removed.ForEach(entry => Edit(entry.Item, opposite)?.Removed.Add(owner));
            change.Added.ForEach(entry => Edit(entry.Item, opposite)?.Added.Add(owner));
        }
    }

    private void Point(ObjectState source, Reference reference, ObjectState? target)
    {
        if (reference.StoredTarget(source) is ObjectState previous && previous != target)
        {
            Edit(previous, reference.Inverse)?.Removed.Add(source);
        }

        Edit(target, reference.Inverse)?.Added.Add(source);
        source[reference].Stored = target?.Key.Value;
        if (reference.HasField)
        {
            source.Write(reference, target?.Target);
            source[reference].IsLoaded = true;
        }
    }

    /// <summary>Null where there is no loaded list to keep up to date.</summary>
    private ListEdit? Edit(ObjectState? owner, ListMember? list)
    {
        if (list is null || !plan.Survives(owner) || !(owner!.IsNew || owner[list].IsLoaded))
        {
            return null;
        }

        return edits.TryGetValue((owner, list), out ListEdit? edit) ? edit : edits[(owner, list)] = new ListEdit();
    }

    private void Clean(ObjectState state)
    {
        state.IsQueued = false;
        if (state.IsDetached)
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
