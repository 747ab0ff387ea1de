using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Tracking;

/// <summary>
/// Brings a loaded object up to date with its row. Deleting an owner trusts its lists, so a loaded list never keeps an
/// item whose stored reference leads elsewhere.
/// </summary>
internal sealed class Refresher(Tracker tracker)
{
    /// <summary>Gives up all changes to an object. Returns false if its row is gone.</summary>
    public bool Refresh(ObjectState state)
    {
        ClassMap map = state.Class;
        if (tracker.Loader.ReadRow(state) is not (object?[] row, long version))
        {
            Forget(state);
            return false;
        }

        // All values come first, so that a bad one leaves the object as it is.
        List<(DataMember Member, object? Value)> values = [.. map.Data.Select(member => (member, member.Build(row)))];
        map.Table.WriteKey(state.Target, state.Key);
        values.ForEach(it => state.Write(it.Member, it.Value));
        (state.Version, state.IsDeleted) = (version, false);
        foreach (Member member in map.Fields)
        {
            state[member].IsChanged = false;
            if (state[member].IsWatched)
            {
                member.Remember(state);
            }
        }

        foreach (Reference reference in map.References)
        {
            Relink(state, reference, row[reference.Column.Ordinal], keepsField: false);
        }

        foreach (ListMember list in map.Lists.Where(list => state[list].IsLoaded))
        {
            RefreshList(state, list);
        }

        return true;
    }

    private void RefreshList(ObjectState owner, ListMember list)
    {
        List<ListEntry> entries = tracker.Loader.LoadList(owner, list);
        list.Fill(owner, [.. entries.Select(entry => entry.Item.Target)]);
        list.SetStored(owner, entries);

        // These keep their old version, so a change to one of them is still a conflict.
        foreach (ListEntry entry in entries.FindAll(entry => !list.Admits(owner, entry.Item)))
        {
            Reference back = list.Back!;
            Relink(entry.Item, back, owner.Key.Value, keepsField: entry.Item[back].MayDiffer && back.Differs(entry.Item));
        }
    }

    private static void Relink(ObjectState source, Reference reference, object? key, bool keepsField)
    {
        ObjectState? before = reference.StoredTarget(source);
        source[reference].Stored = key;
        ObjectState? after = reference.StoredTarget(source);
        if (reference.Inverse is ListMember list)
        {
            if (before != after && before?[list].IsLoaded == true)
            {
                new ListEdit { Removed = { source } }.Apply(before, list);
            }

            if (after?[list].IsLoaded == true && !list.Stored(after).Exists(entry => entry.Item == source))
            {
                new ListEdit { Added = { source } }.Apply(after, list);
            }
        }

        if (!keepsField && source[reference].IsLoaded)
        {
            source[reference].IsLoaded = false;
            reference.Expose(source);
        }
    }

    /// <summary>Takes an object that someone else has deleted out of all relations, so that no save inserts it again.</summary>
    private void Forget(ObjectState gone)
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
                    list.Fill(owner, [.. list.Current(owner).Where(item => !ReferenceEquals(item, gone.Target))]);
                }
            }
        }

        tracker.Queue.Remove(gone);
        tracker.Detach(gone);
    }

    private IEnumerable<ObjectState> Instances(ClassMap map) => tracker.Identities(map.Table).ByKey.Values
        .Concat(tracker.Queue.Where(state => state.IsNew)).Where(state => map.Type.IsInstanceOfType(state.Target));
}
