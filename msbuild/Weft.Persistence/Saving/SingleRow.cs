using System.Globalization;
using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;

namespace Weft.Persistence.Saving;

/// <summary>The statements that are meant for one object's row, and must touch no other.</summary>
internal static class SingleRow
{
    public static SqlText WhereKey(this SqlText sql, ObjectState state) => sql.Append(" WHERE ").Equal(state.Class.Table.Key, state.Key.Value);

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

        // The version would hide other rows with the same key.
        return sql.Append(" AND (SELECT COUNT(*) FROM ").Table(table).WhereKey(state).Append(") = 1");
    }

    /// <summary>How many rows of the object's table meet the condition that <paramref name="where"/> writes.</summary>
    public static int Count(this Database database, ObjectState state, Func<SqlText, ObjectState, SqlText> where)
    {
        int count = 0;
        SqlText sql = database.Sql().Append("SELECT CAST(COUNT(*) AS text) FROM ").Table(state.Class.Table);
        database.Query(where(sql, state), null, row => count = int.Parse(row.Text(0), CultureInfo.InvariantCulture));
        return count;
    }

    public static bool Exists(this Database database, ObjectState state) =>
        database.HasRow(database.Sql().Append("SELECT 1 FROM ").Table(state.Class.Table).WhereKey(state));

    /// <summary>For a step on the way, which neither checks nor changes the version.</summary>
    public static void SetReference(this Database database, ObjectState source, Reference reference, ObjectState? target)
    {
        SqlText sql = database.Sql().Append("UPDATE ").Table(source.Class.Table).Append(" SET ").Name(reference.Column.Name);
        Expect(database.Execute(sql.Append(" = ").Parameter(reference.Column, target?.Key.Value).WhereKey(source)), source);
    }

    public static void Expect(int rows, ObjectState state)
    {
        if (rows == 1)
        {
            return;
        }

        int sharing = rows > 1 ? rows : state.Tracker.Database.Count(state, WhereKey);
        throw sharing < 2 ? ConcurrencyException.Over(state) : new PersistenceException(
            $"{sharing} rows have the key of {state.Describe()}, so nothing was saved. That key is " +
            $"{state.Class.Table.Key.Describe()}. Map a unique column as the key.");
    }
}
