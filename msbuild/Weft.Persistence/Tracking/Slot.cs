using Weft.Persistence.Generated;

namespace Weft.Persistence.Tracking;

/// <summary>What is known of one member of one object.</summary>
internal struct Slot
{
    /// <summary>What the database holds, in the form that the kind of member keeps it.</summary>
    public object? Stored;

    /// <summary>For a reference with foreign-key members: the key that both sides last agreed on, if it may not be the stored one.</summary>
    public object? Shown;

    public bool IsChanged;

    /// <summary>Whether a relation's field holds the relation.</summary>
    public bool IsLoaded;

    /// <summary>Whether the member can change unseen, so that every save must look at it.</summary>
    public bool IsWatched;

    public readonly bool MayDiffer => IsChanged || IsWatched;
}

/// <summary>A stored item of a list. The position counts only where a link table keeps it.</summary>
internal readonly struct ListEntry(ObjectState item, long position)
{
    public ObjectState Item => item;

    public long Position => position;
}
