using Weft.Persistence.Generated;

namespace Weft.Persistence.Mapping;

/// <summary>
/// Keeps a stored object's reference and the members that share its columns in step. The manager hears of a write before it
/// happens, so each access to either side first catches up with the last write to the other.
/// </summary>
internal sealed class ForeignKeyMembers(Reference reference)
{
    private readonly Column[] columns = reference.Columns.Columns;

    /// <summary>Null if no member shares a column.</summary>
    public static ForeignKeyMembers? Of(Reference reference) =>
        Array.Exists(reference.Columns.Columns, column => column.Member is not null) ? new(reference) : null;

    public IEnumerable<ScalarMember> Members => columns.Select(column => column.Member).OfType<ScalarMember>();

    /// <summary>The key that the members hold. A part without a member is as it was.</summary>
    public ObjectId Held(ObjectState state)
    {
        var parts = new object?[columns.Length];
        for (int part = 0; part < parts.Length; part++)
        {
            parts[part] = columns[part].Member is ScalarMember member ? member.StoredValue(state) : reference.CurrentKey(state).Part(part);
        }

        return ObjectId.FromParts(parts);
    }

    public void CatchUp(ObjectState state)
    {
        if (!state.HasSlots || !(state[reference].IsChanged || Array.Exists(columns, it => it.Member is not null && state[it.Member].MayDiffer)))
        {
            return;
        }

        ObjectId held = Held(state);
        if (held != (state[reference].Shown as ObjectId? ?? reference.StoredKey(state)))
        {
            (state[reference].IsLoaded, state[reference].IsChanged) = (false, false);
        }
        else if (state[reference].IsChanged)
        {
            ObjectId key = ObjectState.Of(state.Read(reference))?.Key ?? default;
            Show(state, key, isStored: false);
            state[reference].Shown = key;
            held = Held(state);
        }

        state[reference].Shown = held;
    }

    /// <summary>Gives up what was written to the members.</summary>
    public void ShowStored(ObjectState state)
    {
        Show(state, reference.StoredKey(state), isStored: true);
        state[reference].Shown = null;
    }

    /// <summary>Without a key, a member that cannot be null shows its type's default until the save gives one.</summary>
    private void Show(ObjectState state, ObjectId key, bool isStored)
    {
        // A key with a null in it leads nowhere already, and its other parts stay.
        bool clears = key.IsEmpty && Members.All(member => member.StoredValue(state) is not null);
        for (int part = 0; part < columns.Length; part++)
        {
            if (columns[part] is not { IsKey: false, Member: ScalarMember member })
            {
                continue;
            }

            if (!key.IsEmpty)
            {
                member.WriteKey(state.Target, reference.Columns.ValueOf(key, part)!);
            }
            else if (clears && (reference.Clearable.Contains(columns[part]) || (!isStored && columns[part].References.Count == 1)))
            {
                state.Write(member, member.Default);
            }

            if (isStored && state[member].IsWatched)
            {
                member.Remember(state);
            }
        }
    }
}
