using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Tracking;

/// <summary>A change that the database already has, for a list that is loaded. The list's unsaved changes stay.</summary>
internal sealed class ListEdit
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
            List<object?> items = [.. list.Current(owner).Where(item => !Removed.Contains(ObjectState.Of(item)!))];
            items.AddRange([.. missing.Except(items.Select(ObjectState.Of)).Select(item => item!.Target)]);
            list.Fill(owner, items);
            list.SetStored(owner, entries);
        }
    }
}
