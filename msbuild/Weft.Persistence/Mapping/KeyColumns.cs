using Weft.Persistence.Sql;

namespace Weft.Persistence.Mapping;

/// <summary>The columns that hold a key, in its order: a table's own, or those that refer to it.</summary>
internal sealed class KeyColumns(Column[] columns)
{
    public Column[] Columns => columns;

    /// <summary>Null if there are several.</summary>
    public Column? Single { get; } = columns.Length == 1 ? columns[0] : null;

    public SqlTable Table => columns[0].Table;

    /// <summary>Empty if a part is null.</summary>
    public ObjectId From(object?[] row) =>
        Single is Column only ? ObjectId.From(row[only.Ordinal]) : ObjectId.FromParts(Array.ConvertAll(columns, column => row[column.Ordinal]));

    /// <summary>From a row that has all of the table's columns.</summary>
    public ObjectId Read(RowReader reader) => Single is not Column only ? ObjectId.FromParts(Array.ConvertAll(columns, reader.Read))
        : reader.TryReadInteger(only, out long key) ? key
        : ObjectId.From(reader.Read(only));

    /// <summary>From a row that has these columns side by side.</summary>
    public ObjectId Read(RowReader reader, int first) => Single is Column only
        ? ObjectId.From(reader.Read(only, first))
        : ObjectId.FromParts([.. columns.Select((column, part) => reader.Read(column, first + part))]);

    /// <summary>One part of a key as its column takes it; null for the empty key.</summary>
    public object? ValueOf(ObjectId key, int part) =>
        columns[part].Kind == ValueKind.Char && key.Part(part) is string { Length: 1 } text ? text[0] : key.Part(part);

    public void Put(ObjectId key, object?[] row)
    {
        for (int part = 0; part < columns.Length; part++)
        {
            row[columns[part].Ordinal] = ValueOf(key, part);
        }
    }

    public string Describe() => Single?.Describe()
        ?? $"the columns {string.Join(" and ", columns.Select(column => $"\"{column.Name}\""))} of the table \"{Table.Name}\"";
}
