using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;

namespace Weft.Persistence.Tracking;

/// <summary>
/// Brings a loaded object up to date with its row. Deleting an owner trusts its lists, so a loaded list never keeps an
/// item whose stored reference leads elsewhere.
/// </summary>
internal sealed class Refresher(Tracker tracker, Mode mode)
{
    /// <summary>Only the first read can be cancelled, since nothing has changed until then.</summary>
    private readonly Mode finishing = mode.Uncancelled;
    private readonly ListEdits edits = new();

    /// <summary>Gives up all changes to an object. Returns false if its row is gone.</summary>
    public async Task<bool> Refresh(ObjectState state)
    {
        ClassMap map = state.Class;
        if (await tracker.Loader.ReadRow(state, mode) is not (object?[] row, long version))
        {
            await Forget(map.Table, [state]);
            return false;
        }

        // All values come first, so that a bad one leaves the object as it is.
        List<(DataMember Member, object? Value)> values = [.. map.Data.Select(member => (member, member.Build(row)))];
        map.Table.WriteKey(state.Target, state.Key);
        map.Table.WriteVersion(state.Target, version);
        tracker.ExpectedVersions.Remove(state);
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
            edits.Relink(state, reference, reference.Columns.From(row).Value);
            await reference.Revert(state, finishing);
        }

        foreach (ListMember list in map.Lists.Where(list => state[list].IsLoaded))
        {
            await RefreshList(state, list);
        }

        edits.Apply(_ => true);
        tracker.Rollbacks.Forget(state);
        return true;
    }

    /// <summary>
    /// The entries of a list that is read for the first time. An item that someone else has moved here stays away while
    /// its old list shows it: that list may be in a loop, or in the plan of a save.
    /// </summary>
    public async Task<List<ListEntry>> LoadList(ObjectState owner, ListMember list, List<ListEntry>? found)
    {
        List<ListEntry> entries = found ?? await tracker.Loader.LoadList(owner, list, mode);
        List<ObjectState> arrivals = Arrivals(owner, list, entries);
        if (arrivals.Count > 0)
        {
            IEnumerable<ObjectState> oldOwners = arrivals.Select(list.Back!.StoredTarget).OfType<ObjectState>().Distinct();
            var shown = new HashSet<ObjectState>(oldOwners.SelectMany(list.Stored).Select(entry => entry.Item));
            entries.RemoveAll(entry => shown.Contains(entry.Item));
            await Move(arrivals.FindAll(item => !shown.Contains(item)), list.Back, owner.Key.Value);
        }

        return entries;
    }

    private static List<ObjectState> Arrivals(ObjectState owner, ListMember list, List<ListEntry> entries) =>
        list.Back is Reference back ? [.. entries.Select(entry => entry.Item).Where(item => back.StoredKey(item) != owner.Key)] : [];

    private async Task RefreshList(ObjectState owner, ListMember list)
    {
        List<ListEntry> entries = await tracker.Loader.LoadList(owner, list, finishing);
        List<ObjectState> departed = [.. list.Stored(owner).Select(entry => entry.Item)
            .Except(entries.Select(entry => entry.Item)).Where(item => !item.IsDetached)];

        // A list that the user has assigned since is the user's, and may be assigned again.
        if (!tracker.Lists.HasOwnList(owner, list))
        {
            list.Empty(owner);
        }

        list.Fill(owner, [.. entries.Select(entry => entry.Item.Target)]);
        list.SetStored(owner, entries);
        if (list.Back is not Reference back)
        {
            departed.ForEach(item => edits.Remove(item, list.Link!.Opposite.List, owner));
            entries.ForEach(entry => edits.Add(entry.Item, list.Link!.Opposite.List, owner));
            return;
        }

        await Move(Arrivals(owner, list, entries), back, owner.Key.Value);
        foreach (ObjectState item in departed)
        {
            if (await tracker.Loader.ReadRow(item, finishing) is (object?[] row, _))
            {
                await Move([item], back, back.Columns.From(row).Value);
            }
        }
    }

    /// <summary>An item keeps its old version, so a change to it is still a conflict.</summary>
    private async Task Move(List<ObjectState> items, Reference back, object? key)
    {
        foreach (ObjectState item in items)
        {
            bool isEdited = back.IsEdited(item);
            edits.Relink(item, back, key);
            if (!isEdited)
            {
                await back.Revert(item, finishing);
            }
        }
    }

    /// <summary>Takes objects whose rows are gone out of all relations, so that no save inserts them again.</summary>
    public async Task Forget(Table table, List<ObjectState> gone)
    {
        // An insert that was rolled back has no key, and neither has a reference that is null or new.
        var keys = new HashSet<ObjectId>(gone.Select(state => state.Key).Where(key => !key.IsEmpty));
        var targets = new HashSet<object?>(gone.Select(state => state.Target), Identity.Comparer);
        foreach (Reference reference in table.Referrers)
        {
            foreach (ObjectState source in Instances(reference.Owner))
            {
                if (keys.Contains(reference.StoredKey(source)))
                {
                    bool isEdited = reference.IsEdited(source);
                    source[reference].Stored = null;
                    (isEdited ? null : reference.Members)?.ShowStored(source);
                }

                if (reference.HasField && targets.Contains(source.Read(reference)))
                {
                    // A null would orphan what the row still refers to, or the source itself.
                    source.Write(reference, null);
                    await reference.Revert(source, finishing);
                }
            }
        }

        IEnumerable<ListMember?> lists = table.Classes.SelectMany(map => map.References).Select(it => it.Inverse)
            .Concat(table.Links.Select(link => link.Opposite.List));
        foreach (ListMember list in lists.OfType<ListMember>().Distinct())
        {
            foreach (ObjectState owner in Instances(list.Owner).Where(it => it.IsNew || it[list].IsLoaded))
            {
                list.Stored(owner).RemoveAll(entry => targets.Contains(entry.Item.Target));
                if (list.Current(owner).Any(targets.Contains))
                {
                    list.Fill(owner, [.. list.Current(owner).Where(item => !targets.Contains(item))]);
                }
            }
        }

        tracker.Queue.RemoveAll(state => targets.Contains(state.Target));
        gone.ForEach(tracker.Detach);
        gone.ForEach(tracker.NoteGone);
    }

    private List<ObjectState> Instances(ClassMap map) => [.. tracker.Identities(map.Table).ByKey.Values
        .Concat(tracker.Queue.Where(state => state.IsNew)).Where(state => map.Type.IsInstanceOfType(state.Target))];
}
