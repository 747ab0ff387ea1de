using System.Data.Common;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Sql;

/// <summary>Compares one of the database's tables with the mapping.</summary>
internal static class TableChecks
{
    public static void CheckHasColumns(SqlTable table, Dictionary<string, DeclaredColumn> declared, DbException? failure)
    {
        Column[] missing = [.. table.Columns.Where(column => !declared.ContainsKey(column.Name))];
        if (missing.Length > 0)
        {
            string list = string.Join(", ", missing.Select(column => $"\"{column.Name}\" (for {column.Purpose})"));
            throw new PersistenceException(
                $"The table \"{table.Name}\" has no column {list}. Add it as the SQL script declares it, with a DEFAULT if it " +
                "is NOT NULL, or correct the name in the mapping.",
                failure);
        }
    }

    /// <summary>Throws if the table would refuse every new row of some class.</summary>
    public static async Task CheckTakesRows(Database database, SqlTable table, Dictionary<string, DeclaredColumn> declared, Mode mode)
    {
        if (table.IsReadOnly)
        {
            return;
        }

        await database.Dialect.CheckCanSave(database, table, mode);
        var mapped = table.Columns.ToDictionary(column => column.Name, database.Dialect.Names);
        List<string> problems = [.. declared.Select(it => Problem(table, it.Key, it.Value, mapped.TryGetValue(it.Key, out Column? own) ? own : null)).OfType<string>()];
        if (problems.Count > 0 && !await database.HasRow(database.Dialect.InsertHooks(database.Sql(), table), mode))
        {
            throw new PersistenceException(
                $"The table \"{table.Name}\" could not take a new row. {string.Join(" ", problems)}" +
                (table is Table ? " If you only read it, give its class readOnly=\"true\" in the mapping." : ""));
        }
    }

    private static string? Problem(SqlTable table, string name, DeclaredColumn declared, Column? mapped)
    {
        bool fillsItself = declared.HasDefault || declared.Origin != ColumnOrigin.Given;
        if (table is Table { NeedsCounter: true } && mapped is { IsKey: true })
        {
            return fillsItself ? null : $"The database generates no value for its key \"{name}\": make it do so, or map the key to a member, with generated=\"false\".";
        }

        if (declared.Origin == ColumnOrigin.Computed && mapped is { Source: not ValueSource.Database })
        {
            return $"The database computes its column \"{name}\": give the entry for {mapped.Purpose} readOnly=\"true\".";
        }

        if (fillsItself || declared.IsNullable || (mapped is not null && table is not Table))
        {
            return null;
        }

        string cure = "give it a DEFAULT, or let it take NULL";
        if (mapped is not { Source: ValueSource.Member })
        {
            return $"Its column \"{name}\" is NOT NULL, and Weft writes nothing there: {cure}, drop it, or map a member that does.";
        }

        var own = (Table)table;
        return mapped.IsKey || mapped == own.Version || mapped == own.Tag || own.Classes.Find(it => !it.IsAbstract && !it.Columns.Contains(mapped)) is not ClassMap other
            ? null
            : $"Its column \"{name}\" is NOT NULL, and a {other.Name} has no value for it: {cure}.";
    }
}
