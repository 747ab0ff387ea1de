using Weft.Persistence.Generated;
using Weft.Persistence.Sql;
using Weft.Persistence.Tracking;

namespace Weft.Persistence.Mapping;

/// <summary>A relation to many objects. Once it is loaded, its slot holds the stored entries.</summary>
internal sealed class ListMember(string names, bool isOwned, ListAccess access, bool isConcrete) : Member(names)
{
    public bool IsOwned => isOwned;

    public ClassMap Item { get; set; } = null!;

    /// <summary>The items' reference that stores the list, unless <see cref="Link"/> does.</summary>
    public Reference? Back { get; private set; }

    public LinkSide? Link { get; set; }

    /// <summary>What the code says of deleting the owner.</summary>
    public OnDelete? Rule { get; set; }

    public void StoreIn(Member inverse)
    {
        if (inverse is Reference reference)
        {
            Back = reference;
            reference.Inverse = this;
            reference.Rule ??= Rule;
        }
        else
        {
            Link = ((ListMember)inverse).Link!.Opposite;
            Link.List = this;
        }
    }

    public List<ListEntry> Stored(ObjectState state) => (List<ListEntry>?)state[this].Stored ?? [];

    public IEnumerable<object?> Current(ObjectState state) => (IEnumerable<object?>?)state.Read(this) ?? [];

    /// <summary>The stored items that the list no longer holds.</summary>
    public List<ObjectState> TakenOut(ObjectState state)
    {
        var held = new HashSet<object?>(Current(state), Identity.Comparer);
        return [.. Stored(state).Select(entry => entry.Item).Where(item => !item.IsDetached && !held.Contains(item.Target))];
    }

    public override void Expose(ObjectState state)
    {
        if (!state[this].IsLoaded)
        {
            LoadRelation(state, Mode.Sync).Now();
        }
    }

    public override Task LoadRelation(ObjectState state, Mode mode) => Load(state, null, mode);

    /// <summary>Asks the database for the entries, unless a query has found them.</summary>
    public async Task Load(ObjectState state, List<ListEntry>? found, Mode mode)
    {
        if (!state[this].IsLoaded)
        {
            await state.Tracker.Rollbacks.Review(mode);
            List<ListEntry> entries = await new Refresher(state.Tracker, mode).LoadList(state, this, found);
            if (!access.IsSpecial(state.Read(this)))
            {
                Empty(state);
            }

            // The list may raise events whose handlers read the field.
            state[this].IsLoaded = true;
            Fill(state, [.. entries.Select(entry => entry.Item.Target)]);
            SetStored(state, entries);
        }
    }

    public override void PrepareWrite(ObjectState state)
    {
        if (!state.Tracker.IsDisposed)
        {
            Expose(state);
        }

        state[this].IsLoaded = true;
    }

    public override bool Differs(ObjectState state) => !access.Holds(state.Read(this), Stored(state));

    /// <summary>Notes that the field holds the relation, and that the database holds these entries.</summary>
    public void SetStored(ObjectState state, List<ListEntry> entries)
    {
        state[this].IsLoaded = true;
        state[this].Stored = entries;
        if (IsShared(state))
        {
            Fill(state, [.. Current(state)]);
        }

        if (state.Read(this) is object list && !(list is IReportingList own && own.ReportsTo(state, this)))
        {
            state.Tracker.Watch(state, this);
        }
    }

    /// <summary>Gives the field a new list without items.</summary>
    public void Empty(ObjectState state)
    {
        object list = access.Create(state, this, isConcrete);
        state.Write(this, list);
        state.Tracker.Lists.TryClaim(list, state, this);
    }

    /// <summary>Changes the field's list in place if it can, so that whoever holds the list sees the change.</summary>
    public void Fill(ObjectState state, List<object?> items)
    {
        if (IsShared(state) || !access.TryFill(state.Read(this), items))
        {
            Empty(state);
            access.TryFill(state.Read(this), items);
        }
    }

    private bool IsShared(ObjectState state) => state.Read(this) is object list && !state.Tracker.Lists.TryClaim(list, state, this);
}
