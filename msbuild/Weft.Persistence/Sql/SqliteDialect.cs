using System.Data;
using System.Globalization;
using Weft.Persistence.Mapping;
using Weft.Persistence.Transactions;

namespace Weft.Persistence.Sql;

internal sealed class SqliteDialect : Dialect
{
    public static readonly SqliteDialect Instance = new();

    public override string Position => "instr";

    public override string Same => " IS ";

    public override string NoLimit => "-1";

    public override string Lock => "";

    public override bool HasOneWriter => true;

    public override bool SelectsNumbers => true;

    public override StringComparer Names => StringComparer.OrdinalIgnoreCase;

    // Providers find each parameter by a search for its name, so a longer statement is slower.
    public override int RowsPerInsert(int columns) => 64 / columns;

    public override IsolationLevel LevelFor(System.Transactions.IsolationLevel level) => IsolationLevel.Serializable;

    public override bool AsksAbout(Column column) => column.Code == TypeCode.UInt64
        || column.Kind is ValueKind.Char or ValueKind.TimeSpan or ValueKind.DateTime or ValueKind.Date or ValueKind.DateTimeOffset;

    public override ColumnForm PlainForm(Column column) => new SqliteForm(column);

    public override ColumnForm ReadingForm(Column column, Catalog catalog) => FormOf(column, catalog);

    public override ColumnForm FormOf(Column column, Catalog catalog) => column.Kind switch
    {
        ValueKind.Guid => new SqliteGuid(column),
        ValueKind.Decimal when column.Code == TypeCode.UInt64 => new SqliteUnsigned(column, catalog),
        ValueKind.Char => new SqliteChar(column, catalog),
        ValueKind.TimeSpan => new SqliteTimeSpan(column, catalog),
        ValueKind.Time => new SqliteTime(column),
        ValueKind.DateTime or ValueKind.Date or ValueKind.DateTimeOffset => new SqliteMoment(column, catalog),
        _ => PlainForm(column),
    };

    public override string SchemaOf(SqlTable table) => "";

    public override string NameOf(SqlTable table) => !table.SharesName ? base.NameOf(table) : throw new PersistenceException(
        $"The mapping has tables named \"{table.Name}\" in several schemas, which would be one table in SQLite. Rename one of them.");

    public override SqlText DeclaredColumns(SqlText sql, SqlTable table)
    {
        NameOf(table);

        // Only the row's own number counts itself and is always an integer. Any other primary key has an index.
        return sql
            .Append("SELECT name, type, iif(\"notnull\", 'n', 'y'), iif(upper(dflt_value) <> 'NULL', 'y', 'n'),")
            .Append(" iif(hidden > 1, '2', iif(pk = 1 AND upper(type) = 'INTEGER' AND NOT EXISTS (SELECT 1 FROM pragma_index_list(")
            .Parameter(Column.AnyText, table.Name).Append(") WHERE origin = 'pk'), '1', '0'))")
            .Append(" FROM pragma_table_xinfo(").Parameter(Column.AnyText, table.Name).Append(")");
    }

    public override SqlText InsertHooks(SqlText sql, SqlTable table) => sql
        .Append("SELECT 1 FROM sqlite_master WHERE (type = 'view' OR type = 'trigger' AND sql LIKE '%INSTEAD%') AND tbl_name COLLATE NOCASE = ")
        .Parameter(Column.AnyText, table.Name);

    public override async Task<List<ForeignKey>> ForeignKeysTo(Database database, string schema, string table, Mode mode)
    {
        if (await FileOf(database, table, mode) is not string file)
        {
            return [];
        }

        SqlText sql = database.Sql()
            .Append("SELECT CAST(k.id AS text), '', t.name, k.on_delete, k.\"from\", coalesce(k.\"to\", ")
            .Append("(SELECT name FROM pragma_table_info(k.\"table\") WHERE pk = k.seq + 1), ''), 'n' FROM ").Name(file)
            .Append(".sqlite_master t, pragma_foreign_key_list(t.name, ").Parameter(Column.AnyText, file)
            .Append(") k WHERE t.type = 'table' AND k.\"table\" COLLATE NOCASE = ").Parameter(Column.AnyText, table);
        return await Catalog.ReadForeignKeys(database, sql, mode);
    }

    public override async Task<SaveMark?> WithForeignKeys(Database database, Func<Task> work, Mode mode)
    {
        if (await database.ExecuteOnce("PRAGMA foreign_keys", mode) is not 0L)
        {
            return await database.Unit.Write(work, mode);
        }

        if (database.Unit.IsCallers)
        {
            throw new PersistenceException(
                "A foreign key that is no relation leads to a deleted object, and SQLite cannot start to obey it within your " +
                "transaction, so nothing was saved. Run PRAGMA foreign_keys = ON before the transaction begins.");
        }

        await database.ExecuteOnce("PRAGMA foreign_keys = ON", mode.Uncancelled);
        try
        {
            return await database.Unit.Write(
                async () =>
                {
                    // On such a connection, the order of a save's statements does not matter.
                    await database.ExecuteOnce("PRAGMA defer_foreign_keys = ON", mode);
                    await work();
                },
                mode);
        }
        finally
        {
            await database.ExecuteOnce("PRAGMA foreign_keys = OFF", mode.Uncancelled);
        }
    }

    public override Task WriteMark(Database database, int number, Mode mode) =>
        database.ExecuteOnce(FormattableString.Invariant($"PRAGMA temp.user_version = {number}"), mode);

    public override async Task<int> ReadMark(Database database, Mode mode) =>
        Convert.ToInt32(await database.ExecuteOnce("PRAGMA temp.user_version", mode), CultureInfo.InvariantCulture);

    /// <summary>A foreign key stays within one file, and a name means the table of the first file that has it.</summary>
    private static async Task<string?> FileOf(Database database, string table, Mode mode)
    {
        var files = new List<string>();
        await database.Query(
            database.Sql().Append("SELECT name FROM pragma_database_list ORDER BY name <> 'temp', seq"), null, row => files.Add(row.Text(0)), mode);
        foreach (string file in files)
        {
            SqlText sql = database.Sql().Append("SELECT 1 FROM ").Name(file).Append(".sqlite_master WHERE name COLLATE NOCASE = ");
            if (files.Count == 1 || await database.HasRow(sql.Parameter(Column.AnyText, table), mode))
            {
                return file;
            }
        }

        return null;
    }
}
