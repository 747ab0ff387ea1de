using System.Data.Common;
using System.Globalization;
using System.Runtime.CompilerServices;
using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Sql;

/// <summary>The current row of a query, as values of the mapped types.</summary>
internal sealed class RowReader(DbDataReader reader, Dialect dialect, Catalog catalog)
{
    private readonly bool hasNumbers = dialect.SelectsNumbers;

    /// <summary>Where the columns of the table start that is being read.</summary>
    public int Offset { get; set; }

    /// <summary>A column that can hold nothing but integers, so that its values need no look at their types.</summary>
    public Column? Counter { get; set; }

    /// <summary>As the provider gives it; null for NULL.</summary>
    public object? Value(int ordinal) => reader.GetValue(ordinal) is object value and not DBNull ? value : null;

    /// <summary>A value that is selected as text, and is never NULL.</summary>
    public string Text(int ordinal) => (string)reader.GetValue(ordinal);

    /// <summary>A number that is never NULL, whether it is selected as text or not.</summary>
    public long Integer(int ordinal) => Convert.ToInt64(reader.GetValue(ordinal), CultureInfo.InvariantCulture);

    public object? Read(Column column) => Read(column, Offset + column.Ordinal);

    public object? Read(Column column, int ordinal)
    {
        object value = reader.GetValue(ordinal);
        return column.Code switch
        {
            TypeCode.String when value is string => value,
            TypeCode.Double when value is double => value,
            TypeCode.Int64 when value is long && !column.IsEnum => value,
            TypeCode.Int32 when value is long wide && wide == (int)wide && !column.IsEnum => (int)wide,
            _ => catalog.ReadingFormOf(column).Decode(value),
        };
    }

    /// <summary>Reads without boxing. False unless the value is an integer that the column's <c>int</c> or <c>long</c> holds.</summary>
    public bool TryReadInteger(Column column, out long value)
    {
        try
        {
            // Some providers would turn any text or fraction into an integer.
            bool isInteger = hasNumbers && column.IsPlainInteger && (column == Counter || reader.GetFieldType(Offset + column.Ordinal) == typeof(long));
            value = isInteger ? reader.GetInt64(Offset + column.Ordinal) : 0;
            return isInteger && (column.Code == TypeCode.Int64 || value == (int)value);
        }
        catch (InvalidOperationException) when (reader.IsDBNull(Offset + column.Ordinal))
        {
            // Microsoft.Data.Sqlite gives a NULL the type of the value before it.
            value = 0;
            return false;
        }
    }

    /// <summary>
    /// Faster than <see cref="TryReadInteger"/>, but a provider may make up a number for a value that is none. That loses
    /// nothing: no save matches the row, and a refresh names the value.
    /// </summary>
    public long ReadVersion(Column column)
    {
        try
        {
            return hasNumbers ? reader.GetInt64(Offset + column.Ordinal) : ReadVersionStrictly(column);
        }
        catch (InvalidCastException)
        {
            return ReadVersionStrictly(column);
        }
    }

    public long ReadVersionStrictly(Column column) => (long?)Read(column) ?? 0;

    /// <summary>
    /// Sets the fields of the members that have a usual value, in one loop and without boxing. Any other member reads its own,
    /// with <paramref name="row"/> as room for its cells.
    /// </summary>
    public void Fill(IPersistent target, FieldLoad[] loads, object?[] row)
    {
        for (int next = FillUsual(target, loads, 0); next < loads.Length; next = FillUsual(target, loads, next + 1))
        {
            loads[next].Member.Load(target, this, row);
        }
    }

    /// <summary>Returns the place of the first member that it leaves out.</summary>
    private int FillUsual(IPersistent target, FieldLoad[] loads, int first)
    {
        int next = first;
        try
        {
            while (next < loads.Length && TryFill(target, in loads[next]))
            {
                next++;
            }
        }
        catch (InvalidOperationException) when (reader.IsDBNull(Offset + loads[next].Ordinal))
        {
            // As in TryReadInteger.
        }

        return next;
    }

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private bool TryFill(IPersistent target, in FieldLoad load)
    {
        int ordinal = Offset + load.Ordinal;
        switch (load.Code)
        {
            case TypeCode.String when hasNumbers && load.IsRequired && reader.GetFieldType(ordinal) == typeof(string):
                target.Write(load.Field, reader.GetString(ordinal));
                return true;
            case TypeCode.String when reader.GetValue(ordinal) is var text && text is string or DBNull:
                target.Write(load.Field, text as string);
                return true;
            case TypeCode.Int32 or TypeCode.Int64 when hasNumbers && reader.GetFieldType(ordinal) == typeof(long)
                && reader.GetInt64(ordinal) is long integer && (integer == (int)integer || load.Code == TypeCode.Int64):
                target.WriteInteger(load.Field, integer);
                return true;
            case TypeCode.Double when hasNumbers && reader.GetFieldType(ordinal) == typeof(double):
                target.WriteDouble(load.Field, reader.GetDouble(ordinal));
                return true;
            default:
                return false;
        }
    }
}

/// <summary>What loading a member needs, in one place.</summary>
internal readonly struct FieldLoad(DataMember member)
{
    public DataMember Member { get; } = member;

    /// <summary>Of a member that has no converter and is no enum.</summary>
    public TypeCode Code { get; } = member is ScalarMember { Column: { Converter: null, IsEnum: false } } own ? Type.GetTypeCode(own.Type) : TypeCode.Object;

    /// <summary>Asking for a type and then for the value is the faster way, unless a NULL makes the provider throw.</summary>
    public bool IsRequired { get; } = member is ScalarMember { Column.IsRequired: true };

    public int Ordinal { get; } = member.First;

    public int Field { get; } = member.Field;
}
