using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;

namespace Weft.Persistence.Saving;

/// <summary>The statements that are meant for one object's row, and must touch no other.</summary>
internal static class SingleRow
{
    public static SqlText IsRowOf(this SqlText sql, ObjectState state) => sql.Equal(state.Class.Table.Key, state.Key);

    public static SqlText WhereKey(this SqlText sql, ObjectState state) => sql.Append(" WHERE ").IsRowOf(state);

    public static SqlText WhereCurrent(this SqlText sql, ObjectState state)
    {
        sql.WhereKey(state);
        Table table = state.Class.Table;
        if (table.Version is not Column version)
        {
            return sql;
        }

        // A version column that was added to an existing table starts as NULL.
        sql.Append(" AND COALESCE(").Column(version).Append(", 0) = ").Parameter(version, state.Version);

        // The version would hide other rows with the same key. MySQL reads the table that it writes only through a derived
        // one, and there takes a shared lock unless told otherwise, with which two writers would deadlock.
        return sql.Dialect is MariaDbDialect
            ? sql.Append(" AND (SELECT n FROM (SELECT COUNT(*) AS n FROM ").Table(table).WhereKey(state).Append(" FOR UPDATE) AS sharing) = 1")
            : sql.Append(" AND (SELECT COUNT(*) FROM ").Table(table).WhereKey(state).Append(") = 1");
    }

    /// <summary>Has a query see the rows that a write would. In a transaction, MariaDB shows others as of its first read.</summary>
    public static SqlText AsOfNow(this SqlText sql) => sql.Dialect is MariaDbDialect ? sql.Append(sql.Dialect.Lock) : sql;

    /// <summary>How many rows of the object's table meet the condition that <paramref name="where"/> writes.</summary>
    public static async Task<int> Count(this Database database, ObjectState state, Func<SqlText, ObjectState, SqlText> where, Mode mode)
    {
        int count = 0;
        SqlText sql = database.Sql().Append($"SELECT {database.Dialect.AsText("COUNT(*)")} FROM ").Table(state.Class.Table);
        await database.Query(where(sql, state).AsOfNow(), null, row => count = (int)row.Integer(0), mode);
        return count;
    }

    public static Task<bool> Exists(this Database database, ObjectState state, Mode mode) =>
        database.HasRow(database.Sql().Append("SELECT 1 FROM ").Table(state.Class.Table).WhereKey(state).AsOfNow(), mode);

    /// <summary>For a step on the way, which neither checks nor changes the version.</summary>
    public static Task SetReference(this Database database, ObjectState source, Reference reference, ObjectState? target, Mode mode)
    {
        var row = new object?[source.Class.Table.Columns.Count];
        reference.Columns.Put(target?.Key ?? default, row);
        return database.SetColumns(source, reference.Clearable, row, mode);
    }

    /// <inheritdoc cref="SetReference"/>
    public static Task SetColumns(this Database database, ObjectState state, IEnumerable<Column> columns, object?[] row, Mode mode)
    {
        SqlText sql = database.Sql().Update(state.Class.Table, columns, row);
        return database.Update(sql.WhereKey(state), state, isSureToChange: false, mode);
    }

    /// <summary>As its connection is set, MariaDB counts the rows that an update finds, or only those that it changes.</summary>
    public static async Task Update(this Database database, SqlText sql, ObjectState state, bool isSureToChange, Mode mode)
    {
        int rows = await database.Execute(sql, mode);
        await Expect(isSureToChange || database.Dialect is not MariaDbDialect ? rows : await database.Count(state, WhereKey, mode), state, mode);
    }

    public static async Task Expect(int rows, ObjectState state, Mode mode)
    {
        if (rows == 1)
        {
            return;
        }

        int sharing = rows > 1 ? rows : await state.Tracker.Database.Count(state, WhereKey, mode);
        throw sharing < 2 ? ConcurrencyException.Over(state) : new PersistenceException(
            $"{sharing} rows have the key of {state.Describe()}, so nothing was saved. That key is " +
            $"{state.Class.Table.Key.Describe()}. Map a unique column as the key.");
    }
}
