using Weft.Persistence.Generated;
using Weft.Persistence.Sql;

namespace Weft.Persistence.Mapping;

/// <summary>A member whose value is in a run of its object's own columns.</summary>
internal abstract class DataMember(string names, bool isMutable) : Member(names)
{
    public abstract int First { get; }

    public abstract int Count { get; }

    /// <summary>Whether the value can change with no write to the field.</summary>
    public bool IsMutable => isMutable;

    public List<Column> Columns => Owner.Table.Columns.GetRange(First, Count);

    public bool HasReadOnlyColumn { get; set; }

    public abstract void Flatten(object? value, object?[] row);

    public abstract object? Build(object?[] row);

    /// <summary>Sets the field from the reader's row, with <paramref name="row"/> as room for its cells.</summary>
    public virtual void Load(IPersistent target, RowReader reader, object?[] row)
    {
        for (int ordinal = First; ordinal < First + Count; ordinal++)
        {
            row[ordinal] = reader.Read(Owner.Table.Columns[ordinal]);
        }

        target.Write(Field, Build(row));
    }

    public override void Expose(ObjectState state)
    {
        if (!isMutable || state[this].IsWatched || state.Read(this) is not object value)
        {
            return;
        }

        // A value that the loader made has one holder, and nobody has had the address of its fields.
        if (value is IReportingValue reporting && !state[this].IsChanged && (reporting.State ?? state) == state)
        {
            reporting.State = state;
        }
        else
        {
            state.Tracker.Watch(state, this);
        }
    }

    // Only the old value tells a change, which is refused, from a write of the same.
    public override void PrepareWrite(ObjectState state)
    {
        if (HasReadOnlyColumn)
        {
            state.Tracker.Watch(state, this);
        }
    }

    public override void Remember(ObjectState state)
    {
        object?[] row = CurrentRow(state);
        var copy = new object?[Count];
        for (int index = 0; index < copy.Length; index++)
        {
            copy[index] = row[First + index] is byte[] bytes ? bytes.Clone() : row[First + index];
        }

        state[this].Stored = copy;
    }

    public override bool Differs(ObjectState state)
    {
        object?[] row = CurrentRow(state);
        for (int ordinal = First; ordinal < First + Count; ordinal++)
        {
            if (Differs(state, row, ordinal))
            {
                return true;
            }
        }

        return false;
    }

    public bool Differs(ObjectState state, object?[] row, int ordinal) =>
        (((object?[])state[this].Stored!)[ordinal - First], row[ordinal]) switch
        {
            (byte[] before, byte[] now) => !before.SequenceEqual(now),
            var (before, now) => !Equals(before, now),
        };

    private object?[] CurrentRow(ObjectState state)
    {
        object?[] row = state.Tracker.ScratchRow(First + Count);
        Flatten(state.Read(this), row);
        return row;
    }
}

internal sealed class EmbeddedMember(string names, Factory factory, bool isNullable, bool isMutable, int first)
    : DataMember(names, isMutable)
{
    private int count;

    /// <summary>By the numbers that generated code uses.</summary>
    public List<DataMember> Members { get; } = [];

    public bool IsNullable => isNullable;

    /// <summary>Not NULL where there is a value. Without it, a value whose columns are all NULL is none.</summary>
    public Column? Presence { get; set; }

    public override int First => first;

    public override int Count => count;

    public void Close(int end) => count = end - first;

    public override void Flatten(object? value, object?[] row)
    {
        if (value is null)
        {
            Array.Clear(row, first, count);
            return;
        }

        if (value.GetType() != factory.Type)
        {
            throw new PersistenceException(
                $"{Name} holds a {value.GetType()}, but has columns only for a {factory.Type}. Use that class itself.");
        }

        if (Presence is not null)
        {
            row[Presence.Ordinal] = true;
        }

        for (int field = 0; field < Members.Count; field++)
        {
            Members[field].Flatten(((IStoredFields)value).Read(field), row);
        }
    }

    public override object? Build(object?[] row)
    {
        if (isNullable && Array.FindIndex(row, first, Presence is null ? count : 1, cell => cell is not null) < 0)
        {
            return null;
        }

        var value = (IStoredFields)factory.Create();
        for (int field = 0; field < Members.Count; field++)
        {
            value.Write(field, Members[field].Build(row));
        }

        return value;
    }
}
