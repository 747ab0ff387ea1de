using System.Runtime.CompilerServices;
using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Tracking;

/// <summary>
/// Which relation each list belongs to. The manager edits lists in place, and a second relation with the same list would
/// take that for the user's change, and delete what it owns.
/// </summary>
internal sealed class ListHolders : IEqualityComparer<object>
{
    private readonly Dictionary<object, (ObjectState State, ListMember Member)> holders;

    public ListHolders() => holders = new(this);

    /// <summary>False if another relation had the list first, and still has it.</summary>
    public bool TryClaim(object list, ObjectState state, ListMember member)
    {
        if (holders.TryGetValue(list, out (ObjectState State, ListMember Member) first) && first != (state, member)
            && !first.State.IsDetached && ReferenceEquals(first.State.Read(first.Member), list))
        {
            return false;
        }

        holders[list] = (state, member);
        return true;
    }

    bool IEqualityComparer<object>.Equals(object? x, object? y) => ReferenceEquals(x, y);

    int IEqualityComparer<object>.GetHashCode(object obj) => RuntimeHelpers.GetHashCode(obj);
}
