using System.Collections.ObjectModel;
using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Tracking;

/// <summary>The work on a relation's list that needs the type of its items.</summary>
internal abstract class ListAccess
{
    public abstract object Create(ObjectState owner, ListMember member, bool isConcrete);

    /// <summary>Replaces the items without reporting a change. Fails for no list, a read-only one, and a set that drops an item.</summary>
    public abstract bool TryFill(object? list, List<object?> items);

    /// <summary>Whether a constructor chose an empty collection that does more than a list, such as a set.</summary>
    public abstract bool IsSpecial(object? list);

    public abstract bool Holds(object? list, List<ListEntry> entries);
}

/// <summary>A list that reports its changes, so that saving need not look for them.</summary>
internal interface IReportingList
{
    bool ReportsTo(ObjectState owner, ListMember member);
}

internal sealed class ListAccess<T> : ListAccess
    where T : class
{
    public static readonly ListAccess<T> Instance = new();

    public override object Create(ObjectState owner, ListMember member, bool isConcrete) =>
        isConcrete ? new List<T>() : new ReportingList(owner, member);

    public override bool IsSpecial(object? list) => list is ICollection<T> { Count: 0 } && list.GetType() != typeof(List<T>);

    public override bool TryFill(object? list, List<object?> items)
    {
        if ((list is ReportingList reporting ? reporting.Unreported : list) is not ICollection<T> { IsReadOnly: false } target)
        {
            return false;
        }

        target.Clear();
        foreach (object? item in items)
        {
            target.Add((T)item!);
        }

        return target.Count == items.Count;
    }

    public override bool Holds(object? list, List<ListEntry> entries)
    {
        IReadOnlyList<T> items = list as IReadOnlyList<T> ?? [.. (IEnumerable<T>?)list ?? []];
        bool isSame = items.Count == entries.Count;
        for (int index = 0; isSame && index < entries.Count; index++)
        {
            isSame = ReferenceEquals(items[index], entries[index].Item.Target);
        }

        return isSame;
    }

    private sealed class ReportingList(ObjectState state, ListMember list) : Collection<T>, IReportingList
    {
        public IList<T> Unreported => Items;

        public bool ReportsTo(ObjectState owner, ListMember member) => owner == state && member == list;

        protected override void ClearItems()
        {
            Report();
            base.ClearItems();
        }

        protected override void InsertItem(int index, T item)
        {
            Report();
            base.InsertItem(index, item);
        }

        protected override void RemoveItem(int index)
        {
            Report();
            base.RemoveItem(index);
        }

        protected override void SetItem(int index, T item)
        {
            Report();
            base.SetItem(index, item);
        }

        private void Report()
        {
            if (!state.IsDetached)
            {
                state.MarkChanged(list);
            }
        }
    }
}
