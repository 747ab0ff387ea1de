using System.Data.Common;
using System.Globalization;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Sql;

/// <summary>The current row of a query, as values of the mapped types.</summary>
internal sealed class RowReader(DbDataReader reader, Dialect dialect, Catalog catalog)
{
    private readonly bool hasNumbers = dialect.SelectsNumbers;

    /// <summary>Where the columns of the table start that is being read.</summary>
    public int Offset { get; set; }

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
            bool isInteger = hasNumbers && column.IsPlainInteger && reader.GetFieldType(Offset + column.Ordinal) == typeof(long);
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

    /// <summary>As <see cref="TryReadInteger"/>, for a <c>double</c>.</summary>
    public bool TryReadDouble(Column column, out double value)
    {
        try
        {
            bool isDouble = hasNumbers && reader.GetFieldType(Offset + column.Ordinal) == typeof(double);
            value = isDouble ? reader.GetDouble(Offset + column.Ordinal) : 0;
            return isDouble;
        }
        catch (InvalidOperationException) when (reader.IsDBNull(Offset + column.Ordinal))
        {
            value = 0;
            return false;
        }
    }
}
