using System.Data.Common;
using Weft.Persistence.Mapping;
using Weft.Persistence.Transactions;

namespace Weft.Persistence.Sql;

/// <summary>Compares the database's tables with the mapping, and creates those that are missing.</summary>
internal static class Schema
{
    public static async Task Create(Database database, AssemblyMap assembly, SqlDialect dialect, Mode mode)
    {
        database.CheckOpen();
        await database.Unit.JoinForWriting(mode);
        await database.Unit.Marks.Review(database, mode);
        if (dialect == SqlDialect.MariaDb)
        {
            await CreateOutsideTransaction(database, await Due(database, assembly, dialect, mode), mode);
            return;
        }

        await database.Unit.Write(
            async () =>
            {
                foreach ((_, string sql) in await Due(database, assembly, dialect, mode))
                {
                    await database.ExecuteOnce(sql, mode);
                }
            },
            mode);
    }

    /// <summary>Throws a clearer exception if a missing table or column can have caused the failure.</summary>
    public static async Task Explain(Database database, IEnumerable<SqlTable> tables, DbException failure, Mode mode)
    {
        database.Catalog.Forget();
        try
        {
            foreach (SqlTable table in tables)
            {
                if (await Check(database, table, failure, mode.Uncancelled) is { Count: 0 })
                {
                    throw new PersistenceException(
                        $"The database has no table \"{table.Name}\". {(table.IsReadOnly ? "Create its view" : "Call CreateSchema, run the SQL script")}, " +
                        "or correct the name in the mapping.",
                        failure);
                }
            }
        }
        catch (Exception second) when (UnitOfWork.IsOfProvider(second))
        {
            // The connection is no longer usable, and the first failure says why.
        }
    }

    /// <summary>The statements that create the missing tables.</summary>
    private static async Task<List<(SqlTable Table, string Sql)>> Due(Database database, AssemblyMap assembly, SqlDialect dialect, Mode mode)
    {
        database.Catalog.Forget();
        var missing = new Dictionary<string, SqlTable>();
        foreach (SqlTable table in assembly.Tables.Distinct())
        {
            if (await Check(database, table, null, mode) is { Count: > 0 } declared)
            {
                await TableChecks.CheckTakesRows(database, table, declared, mode);
            }
            else if (table.Schema is null && table.Name.Contains(".") && dialect != SqlDialect.Sqlite)
            {
                throw new PersistenceException(
                    $"The database has no table \"{table.Name}\", with a dot in its name. In the mapping, put its schema into the attribute " +
                    "schema, or add schema=\"\" to have this table created.");
            }
            else if (!table.IsReadOnly)
            {
                missing[table.Id] = table;
            }
        }

        List<(SqlTable, string)> due = [.. assembly.Script.Where(it => it.Dialect == dialect && missing.ContainsKey(it.Table)).Select(it => (missing[it.Table], it.Sql))];
        return due.Count > 0 || missing.Count == 0 ? due : throw new PersistenceException(
            $"The Weft that enhanced the class of the table \"{missing.Values.First().Name}\" did not know {dialect}. Build its project again.");
    }

    /// <summary>Each statement commits. A table that was left without its foreign keys would pass for complete the next time.</summary>
    private static async Task CreateOutsideTransaction(Database database, List<(SqlTable Table, string Sql)> due, Mode mode)
    {
        if (due.Count > 0 && database.Unit.IsCallers)
        {
            throw new PersistenceException(
                $"The table \"{due[0].Table.Name}\" is missing, and MariaDB and MySQL would commit your transaction to create it. " +
                "Call CreateSchema before the transaction begins.");
        }

        var created = new HashSet<SqlTable>();
        try
        {
            foreach ((SqlTable table, string sql) in due)
            {
                mode.Token.ThrowIfCancellationRequested();
                await database.ExecuteOnce(sql, mode.Uncancelled);
                created.Add(table);
            }
        }
        catch (Exception failure) when (created.Count > 0 && failure is DbException or OperationCanceledException)
        {
            await Drop(database, created, failure, mode.Uncancelled);
            throw;
        }
    }

    private static async Task Drop(Database database, HashSet<SqlTable> tables, Exception reason, Mode mode)
    {
        SqlText drop = database.Sql();
        drop.Append("DROP TABLE IF EXISTS ").Each(tables, ", ", table => drop.Table(table));
        try
        {
            // The tables may refer to each other in a cycle.
            bool areKeysChecked = await database.ExecuteOnce("SELECT CAST(@@foreign_key_checks + 0 AS char)", mode) is "1";
            await database.ExecuteOnce("SET foreign_key_checks = 0", mode);
            try
            {
                await database.ExecuteOnce(drop.ToString(), mode);
            }
            finally
            {
                await database.ExecuteOnce($"SET foreign_key_checks = {(areKeysChecked ? 1 : 0)}", mode);
            }
        }
        catch (Exception second) when (UnitOfWork.IsOfProvider(second))
        {
            throw new PersistenceException($"Creating the tables failed halfway. Before you try again, run: {drop}", reason);
        }
    }

    /// <summary>Returns the table's columns, which are none if it does not exist, and throws if it lacks one.</summary>
    private static async Task<Dictionary<string, DeclaredColumn>> Check(Database database, SqlTable table, DbException? failure, Mode mode)
    {
        Dictionary<string, DeclaredColumn> declared = await database.Catalog.ReadColumns(table, mode);
        if (declared.Count > 0)
        {
            TableChecks.CheckHasColumns(table, declared, failure);
        }

        return declared;
    }
}
