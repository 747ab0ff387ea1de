using Weft.Persistence.Mapping;

namespace Weft.Persistence.Sql;

internal sealed class SqliteDialect : Dialect
{
    public static readonly SqliteDialect Instance = new();

    public override string Position => "instr";

    public override string Same => " IS ";

    public override string NoLimit => "-1";

    public override bool HasOneWriter => true;

    public override bool SelectsNumbers => true;

    public override StringComparer Names => StringComparer.OrdinalIgnoreCase;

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

    public override SqlText DeclaredColumns(SqlText sql, string table) => sql
        .Append("SELECT name, type, iif(\"notnull\", 'n', 'y'), iif(upper(dflt_value) <> 'NULL', 'y', 'n')")
        .Append(" FROM pragma_table_xinfo(").Parameter(Column.AnyText, table).Append(")");

    public override List<ForeignKey> ForeignKeysTo(Database database, string schema, string table)
    {
        // A key stays within one file, and a name means the table of the first file that has it.
        var files = new List<string>();
        database.Query(
            database.Sql().Append("SELECT name FROM pragma_database_list ORDER BY name <> 'temp', seq"), null, row => files.Add(row.Text(0)));
        string? file = files.Count == 1 ? files[0] : files.Find(it => database.HasRow(
            database.Sql().Append("SELECT 1 FROM ").Name(it).Append(".sqlite_master WHERE name COLLATE NOCASE = ").Parameter(Column.AnyText, table)));
        if (file is null)
        {
            return [];
        }

        return Catalog.ReadForeignKeys(database, database.Sql()
            .Append("SELECT CAST(k.id AS text), '', t.name, k.on_delete, k.\"from\", coalesce(k.\"to\", ")
            .Append("(SELECT name FROM pragma_table_info(k.\"table\") WHERE pk = k.seq + 1), '') FROM ").Name(file)
            .Append(".sqlite_master t, pragma_foreign_key_list(t.name, ").Parameter(Column.AnyText, file)
            .Append(") k WHERE t.type = 'table' AND k.\"table\" COLLATE NOCASE = ").Parameter(Column.AnyText, table));
    }

    public override void WithForeignKeys(Database database, Action work)
    {
        if (database.ExecuteOnce("PRAGMA foreign_keys") is not 0L)
        {
            database.InTransaction(work);
            return;
        }

        database.ExecuteOnce("PRAGMA foreign_keys = ON");
        try
        {
            database.InTransaction(() =>
            {
                // On such a connection, the order of a save's statements does not matter.
                database.ExecuteOnce("PRAGMA defer_foreign_keys = ON");
                work();
            });
        }
        finally
        {
            database.ExecuteOnce("PRAGMA foreign_keys = OFF");
        }
    }
}
