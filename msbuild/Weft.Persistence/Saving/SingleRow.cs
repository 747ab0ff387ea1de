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

        // A version column that was added to an existing table starts as NULL.
        return state.Class.Table.Version is Column version
            ? sql.Append(" AND COALESCE(").Column(version).Append(", 0) = ").Parameter(version, state.Version)
            : sql;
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
        if (rows != 1)
        {
            throw rows == 0 ? ConcurrencyException.Over(state) : new PersistenceException(
                $"Saving {state.Describe()} touched {rows} rows and not one, so nothing was saved. Its key is " +
                $"{state.Class.Table.Key.Describe()}. Map a unique column as the key.");
        }
    }
}
