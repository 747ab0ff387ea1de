using System.Data.Common;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Sql;

/// <summary>Compares the database's tables with the mapping, and creates those that are missing.</summary>
internal static class Schema
{
    public static void Create(Database database, AssemblyMap assembly, SqlDialect dialect) => database.InTransaction(() =>
    {
        database.Catalog.Forget();
        var missing = new HashSet<string>();
        foreach (SqlTable table in assembly.Tables.Distinct())
        {
            if (!Check(database, table, null))
            {
                missing.Add(table.Name);
            }
        }

        foreach ((_, _, string sql) in assembly.Script.Where(it => it.Dialect == dialect && missing.Contains(it.Table)))
        {
            database.Execute(database.Sql().Append(sql));
        }
    });

    /// <summary>Throws a clearer exception if a missing table or column can have caused the failure.</summary>
    public static void Explain(Database database, IEnumerable<SqlTable> tables, DbException failure)
    {
        database.Catalog.Forget();
        try
        {
            if (tables.FirstOrDefault(table => !Check(database, table, failure)) is SqlTable missing)
            {
                throw new PersistenceException(
                    $"The database has no table \"{missing.Name}\". Call CreateSchema, run the SQL script, " +
                    "or correct the name in the mapping.",
                    failure);
            }
        }
        catch (Exception second) when (second is DbException or InvalidOperationException)
        {
            // The connection is no longer usable, and the first failure says why.
        }
    }

    /// <summary>Returns whether the table exists, and throws if it lacks a column.</summary>
    private static bool Check(Database database, SqlTable table, DbException? failure)
    {
        Dictionary<string, DeclaredColumn> names = database.Catalog.ReadColumns(table);
        Column[] missing = [.. table.Columns.Where(column => !names.ContainsKey(column.Name))];
        if (names.Count == 0 || missing.Length == 0)
        {
            return names.Count > 0;
        }

        string list = string.Join(", ", missing.Select(column => $"\"{column.Name}\" (for {column.Purpose})"));
        throw new PersistenceException(
            $"The table \"{table.Name}\" has no column {list}. Add it as the SQL script declares it, with a DEFAULT if it " +
            "is NOT NULL, or correct the name in the mapping.",
            failure);
    }
}
