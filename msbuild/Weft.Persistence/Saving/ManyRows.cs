using System.Data.Common;
using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;

namespace Weft.Persistence.Saving;

/// <summary>
/// The statements for the rows of several objects of one table. A total of rows would not say which object is out of date,
/// and one row too many could hide one too few. So the rows are locked and compared first.
/// </summary>
internal static class ManyRows
{
    public const int MostKeys = 200;

    /// <summary>Fewer are as quickly written one by one.</summary>
    public const int Fewest = 4;

    public static IEnumerable<List<T>> Portions<T>(this List<T> items, int size)
    {
        for (int start = 0; start < items.Count; start += size)
        {
            yield return items.GetRange(start, Math.Min(size, items.Count - start));
        }
    }

    /// <summary>The columns are the objects' key, or refer to it.</summary>
    public static SqlText WhereAmong(this SqlText sql, KeyColumns columns, List<ObjectState> states) =>
        sql.Append(" WHERE ").Among(columns, states.Select(state => state.Key));

    /// <summary>Whether each object has exactly one row, of its version. If so, the rows stay so until the transaction ends.</summary>
    public static async Task<bool> TryLock(this Database database, List<ObjectState> states, Mode mode)
    {
        Table table = states[0].Class.Table;
        var expected = new HashSet<(ObjectId, long)>(states.Select(state => (state.Key, state.Version)));
        SqlText sql = database.Sql().Append("SELECT ").Selected(table.Key).Append(", ").Selected(table.Version ?? table.Key.Columns[0]).Append(" FROM ").Table(table);
        bool areExpected = true;
        await database.Query(
            sql.WhereAmong(table.Key, states).Append(database.Dialect.Lock),
            null,
            row => areExpected &= expected.Remove((table.Key.Read(row, 0), table.Version is null ? 0 : (long?)row.Read(table.Version, table.Key.Columns.Length) ?? 0)),
            mode);
        return areExpected && expected.Count == 0;
    }

    /// <summary>Writes rows that are locked, which a trigger or a policy can still prevent.</summary>
    public static async Task WriteLocked(this Database database, SqlText sql, int rows, Mode mode)
    {
        if (await database.Execute(sql, mode) != rows)
        {
            throw new MissedRowsException();
        }
    }

    /// <summary>Like any refusal of a batch, it has the save start over, row by row.</summary>
    private sealed class MissedRowsException() : DbException("A command did not write all of its rows.");
}

/// <summary>Whether a save may join its statements, and whether the database can refuse that where it would take them one by one.</summary>
internal sealed class Batching(bool isAllowed)
{
    public bool IsAllowed => isAllowed;

    /// <summary>Set once rows are written in another order than the objects': a unique index or a foreign key may mind.</summary>
    public bool HasReordered { get; set; }
}
