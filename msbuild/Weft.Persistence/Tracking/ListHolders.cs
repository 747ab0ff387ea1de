using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Tracking;

/// <summary>
/// Which relation each list belongs to. The manager edits lists in place, and a second relation with the same list would
/// take that for the user's change, and delete what it owns.
/// </summary>
internal sealed class ListHolders
{
    private readonly Dictionary<object, (ObjectState State, ListMember Member)> holders = new(Identity.Comparer);
    private readonly Dictionary<(ObjectState, ListMember), object> lists = [];

    /// <summary>Whether the field still has the list with which it was loaded or saved.</summary>
    public bool HasOwnList(ObjectState state, ListMember member) =>
        lists.TryGetValue((state, member), out object? list) && ReferenceEquals(list, state.Read(member));

    /// <summary>False if another relation had the list first, and still has it.</summary>
    public bool TryClaim(object list, ObjectState state, ListMember member)
    {
        if (holders.TryGetValue(list, out (ObjectState State, ListMember Member) first))
        {
            if (HasOwnList(first.State, first.Member))
            {
                return first == (state, member);
            }

            Release(first.State, first.Member);
        }

        Release(state, member);
        (holders[list], lists[(state, member)]) = ((state, member), list);
        return true;
    }

    public void Release(ObjectState state, ListMember member)
    {
        if (lists.TryGetValue((state, member), out object? list))
        {
            lists.Remove((state, member));
            holders.Remove(list);
        }
    }
}
