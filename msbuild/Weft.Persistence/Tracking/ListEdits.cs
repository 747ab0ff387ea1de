using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Tracking;

/// <summary>Changes that the database already has, gathered for the lists that are loaded. Their unsaved changes stay.</summary>
internal sealed class ListEdits
{
    private readonly Dictionary<(ObjectState Owner, ListMember List), Edit> edits = [];

    public IEnumerable<ObjectState> Owners => edits.Keys.Select(key => key.Owner);

    public void Add(ObjectState? owner, ListMember? list, ObjectState item) => For(owner, list)?.Added.Add(item);

    public void Remove(ObjectState? owner, ListMember? list, ObjectState item) => For(owner, list)?.Removed.Add(item);

    /// <summary>Notes another stored key for a reference, and moves its source to the list of that target.</summary>
    public void Relink(ObjectState source, Reference reference, object? key)
    {
        ObjectState? before = reference.StoredTarget(source);
        source[reference].Stored = key;
        ObjectState? after = reference.StoredTarget(source);
        Remove(before == after ? null : before, reference.Inverse, source);
        Add(after, reference.Inverse, source);
    }

    public void Apply(Func<ObjectState, bool> isKept)
    {
        foreach (KeyValuePair<(ObjectState Owner, ListMember List), Edit> edit in edits.Where(it => isKept(it.Key.Owner)))
        {
            edit.Value.Apply(edit.Key.Owner, edit.Key.List);
        }
    }

    private Edit? For(ObjectState? owner, ListMember? list)
    {
        if (owner is null or { IsDetached: true } || list is null || !(owner.IsNew || owner[list].IsLoaded))
        {
            return null;
        }

        return edits.TryGetValue((owner, list), out Edit? edit) ? edit : edits[(owner, list)] = new Edit();
    }

    private sealed class Edit
    {
        public HashSet<ObjectState> Removed { get; } = [];

        public List<ObjectState> Added { get; } = [];

        public void Apply(ObjectState owner, ListMember list)
        {
            List<ListEntry> entries = list.Stored(owner);
            var present = new HashSet<ObjectState>(entries.Select(entry => entry.Item));
            List<ObjectState> missing = Added.FindAll(present.Add);
            if (entries.RemoveAll(entry => Removed.Contains(entry.Item)) + missing.Count > 0)
            {
                entries.AddRange(missing.Select(item => new ListEntry(item, 0)));
                var removed = new HashSet<object?>(Removed.Select(item => item.Target), Identity.Comparer);
                List<object?> items = [.. list.Current(owner).Where(item => !removed.Contains(item))];
                items.AddRange([.. missing.Select(item => (object?)item.Target).Except(items, Identity.Comparer)]);
                list.Fill(owner, items);
                list.SetStored(owner, entries);
            }
        }
    }
}
