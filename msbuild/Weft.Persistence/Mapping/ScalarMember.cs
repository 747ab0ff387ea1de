using System.Diagnostics.CodeAnalysis;
using System.Runtime.Serialization;
using Weft.Persistence.Generated;
using Weft.Persistence.Sql;

namespace Weft.Persistence.Mapping;

/// <summary>A member in one column.</summary>
internal sealed class ScalarMember : DataMember
{
    private readonly object? unset;

    [UnconditionalSuppressMessage("Trimming", "IL2067", Justification = "A struct needs no constructor.")]
    public ScalarMember(string names, Type type, Column column, bool isMutable)
        : base(names, isMutable || type == typeof(byte[]))
    {
        (Type, Column, column.Member) = (type, column, this);
        IsNullable = !type.IsValueType || Nullable.GetUnderlyingType(type) is not null;
        TakesInteger = column.Converter is null && (type == typeof(int) || type == typeof(long));
        Default = IsNullable ? null : FormatterServices.GetUninitializedObject(type);
        unset = type == typeof(string) ? "" : Default;
    }

    public Type Type { get; }

    public bool IsNullable { get; }

    public object? Default { get; }

    /// <summary>Whether <see cref="IStoredFields.WriteInteger"/> can set the field.</summary>
    public bool TakesInteger { get; }

    public Column Column { get; }

    public override int First => Column.Ordinal;

    public override int Count => 1;

    public object? ToStored(object? value) => value is not null && Column.Converter is IConverter converter ? converter.ToStored(value) : value;

    /// <summary>For a member of the object itself, and not of a value object.</summary>
    public object? StoredValue(ObjectState state) => ToStored(state.Read(this));

    /// <summary>Whether a stored value is that of a member to which nobody has given one.</summary>
    public bool IsUnset(object? stored) => stored is null || stored.Equals(ToStored(unset));

    public override void Flatten(object? value, object?[] row) => row[Column.Ordinal] = ToStored(value);

    public override void Load(IPersistent target, RowReader reader, object?[] row) => target.Write(Field, ToMember(reader.Read(Column)));

    public override object? Build(object?[] row) => ToMember(row[Column.Ordinal]);

    public object? ToMember(object? stored)
    {
        if (stored is null)
        {
            return IsNullable ? null : throw new PersistenceException(
                $"{Column.Purpose} cannot take the NULL in {Column.Describe()}. Make it nullable, or fill the column.");
        }

        return Column.Converter is IConverter converter ? Converted(converter, stored) : stored;
    }

    /// <summary>The member's value for a part of a key, in which any integer is a <c>long</c>.</summary>
    public object? FromKey(object part) => ToMember(part is long ? Values.FromDatabase(Column, part) : part);

    public void WriteKey(IPersistent target, object part) => target.Write(Field, FromKey(part));

    public override void Expose(ObjectState state)
    {
        CatchUp(state);
        base.Expose(state);
    }

    public override void PrepareWrite(ObjectState state)
    {
        CatchUp(state);
        base.PrepareWrite(state);
    }

    private void CatchUp(ObjectState state)
    {
        foreach (Reference reference in Column.References)
        {
            if (reference.Owner.Type.IsInstanceOfType(state.Target))
            {
                reference.Members!.CatchUp(state);
            }
        }
    }

    private object? Converted(IConverter converter, object stored)
    {
        try
        {
            return converter.FromStored(stored);
        }
        catch (Exception cause)
        {
            throw new PersistenceException(
                $"The converter of {Column.Purpose} refuses the value '{stored}' in {Column.Describe()}. {cause.Message} Correct the row, or the converter.",
                cause);
        }
    }
}
