using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Saving;

/// <summary>Refuses a row that breaks the mapping's rules. Not every database would, and none would name the member.</summary>
internal static class RowChecks
{
    public static void Check(ObjectState state, Column column, object? value)
    {
        if (value is null && column.IsRequired)
        {
            throw Missing(state, column.Purpose);
        }

        // As the databases do, this counts a surrogate pair as one character.
        int length = value is string text && text.Length > column.MaxLength ? text.Count(it => !char.IsLowSurrogate(it)) : (value as byte[])?.Length ?? 0;
        if (length > column.MaxLength)
        {
            throw new PersistenceException(
                $"In {state.Describe()}, {column.Purpose} has a length of {length}, and the mapping allows {column.MaxLength}, so nothing was " +
                "saved. Shorten it.");
        }
    }

    public static PersistenceException Missing(ObjectState state, string member) =>
        new($"In {state.Describe()}, {member} is null, but it is required, so nothing was saved. Give it a value.");

    /// <summary>Whether a row has a target's key in a reference's columns, which a key or another reference may share.</summary>
    public static void CheckLeadsTo(ObjectState state, Reference reference, object?[] row, ObjectId target)
    {
        if (reference.Columns.From(row) != target)
        {
            throw new PersistenceException(
                $"In {state.Describe()}, {reference.Purpose} leads to {reference.Target.Name} {target}, but by another member or relation " +
                $"{reference.Columns.Describe()} must hold {reference.Columns.From(row)}, so nothing was saved. Make them agree.");
        }
    }

    public static PersistenceException ChangedKey(ObjectState state, string member) =>
        new($"The key {member} of {state.Describe()} was changed. Set it back.");
}
