using System.Globalization;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Sql;

/// <summary>Writes only what MySQL 8 takes too, and what means the same in any <c>sql_mode</c>.</summary>
internal sealed class MariaDbDialect : Dialect
{
    public static readonly MariaDbDialect Instance = new();

    private const string MarkTable = "CREATE TEMPORARY TABLE IF NOT EXISTS weft_mark (id int PRIMARY KEY, number int) ENGINE = InnoDB";

    public override string Position => "instr";

    public override string Same => " <=> ";

    public override string NoLimit => "18446744073709551615";

    public override string DefaultValues => " () VALUES ()";

    public override string Lock => " FOR UPDATE";

    public override bool HasOneWriter => false;

    public override bool SelectsNumbers => false;

    public override StringComparer Names => StringComparer.OrdinalIgnoreCase;

    public override string Quote(string name) => "`" + name.Replace("`", "``") + "`";

    public override string AsText(string expression) => $"CAST({expression} AS char)";

    public override int RowsPerInsert(int columns) => Math.Min(250, 2000 / columns);

    public override ColumnForm PlainForm(Column column) => column.Kind is ValueKind.Text or ValueKind.Char ? new MariaDbText(column) : new MariaDbForm(column);

    public override bool AsksAbout(Column column) => column.Kind is ValueKind.TimeSpan or ValueKind.DateTimeOffset;

    public override bool AsksBeforeReading(Column column) => column.Kind == ValueKind.DateTimeOffset;

    public override ColumnForm ReadingForm(Column column, Catalog catalog) =>
        AsksBeforeReading(column) ? FormOf(column, catalog) : PlainForm(column);

    public override ColumnForm FormOf(Column column, Catalog catalog) => (column.Kind, AsksAbout(column) ? catalog.Find(column)?.Type : null) switch
    {
        (ValueKind.TimeSpan, "time") => new MariaDbTime(column),
        (ValueKind.DateTimeOffset, "local timestamp") => throw new PersistenceException(
            $"{column.Purpose} is an instant, but {column.Describe()} is a timestamp, which the server shows in the session's time " +
            "zone. Run SET time_zone = '+00:00' on the connection, or make the column a datetime that holds UTC."),
        _ => PlainForm(column),
    };

    public override SqlText DeclaredColumns(SqlText sql, SqlTable table) => Where(sql
        .Append("SELECT CAST(column_name AS char), CAST(CASE WHEN extra LIKE '%auto_increment%' THEN 'counter'")
        .Append(" WHEN data_type = 'timestamp' AND IF(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone) NOT IN ('UTC', '+00:00')")
        .Append(" THEN 'local timestamp' ELSE data_type END AS char), IF(is_nullable = 'YES', 'y', 'n'), IF(column_default <> 'NULL', 'y', 'n')")
        .Append(", CASE WHEN extra LIKE '%auto_increment%' THEN '1' WHEN generation_expression <> '' THEN '2' ELSE '0' END")
        .Append(" FROM information_schema.columns"), "table_schema", "table_name", table);

    public override SqlText InsertHooks(SqlText sql, SqlTable table)
    {
        Where(sql.Append("SELECT 1 FROM information_schema.triggers"), "event_object_schema", "event_object_table", table);
        sql.Append(" AND event_manipulation = 'INSERT' AND action_timing = 'BEFORE' UNION SELECT 1 FROM information_schema.views");
        return Where(sql, "table_schema", "table_name", table);
    }

    // To search all of a server's databases would be slow, so this searches those that the mapping names.
    public override async Task<List<ForeignKey>> ForeignKeysTo(Database database, string schema, string table, Mode mode)
    {
        var keys = new List<ForeignKey>();
        foreach (string from in database.Catalog.Schemas.Append(schema).Distinct().ToList())
        {
            SqlText sql = database.Sql()
                .Append("SELECT CAST(k.constraint_name AS char), CAST(k.table_schema AS char), CAST(k.table_name AS char), CAST(r.delete_rule AS char),")
                .Append(" CAST(k.column_name AS char), CAST(k.referenced_column_name AS char), IF(k.table_schema = DATABASE(), 'n', 'y')")
                .Append(" FROM information_schema.key_column_usage k JOIN information_schema.referential_constraints r")
                .Append(" ON r.constraint_schema = k.constraint_schema AND r.constraint_name = k.constraint_name AND r.table_name = k.table_name");
            SchemaName(sql.Append(" WHERE k.table_schema = "), from);
            SchemaName(sql.Append(" AND r.constraint_schema = "), from);

            // The catalog compares names without their case, which a server may mind.
            SchemaName(sql.Append(" AND k.referenced_table_schema = "), schema).Append(" AND k.referenced_table_name = ").Parameter(Column.AnyText, table)
                .Append(" AND (@@lower_case_table_names > 0 OR CAST(k.referenced_table_name AS binary) = CAST(").Parameter(Column.AnyText, table).Append(" AS binary))");
            keys.AddRange(await Catalog.ReadForeignKeys(database, sql, mode));
        }

        return keys;
    }

    public override async Task CheckCanSave(Database database, SqlTable table, Mode mode)
    {
        SqlText sql = database.Sql().Append("SELECT CAST(@@sql_mode AS char), CAST(COALESCE((SELECT engine FROM information_schema.tables");
        Where(sql, "table_schema", "table_name", table).Append("), '') AS char)");
        (string modes, string engine) = ("", "");
        await database.Query(sql, null, row => (modes, engine) = (row.Text(0), row.Text(1)), mode);
        if (!modes.Contains("STRICT_") || modes.Contains("EMPTY_STRING_IS_NULL"))
        {
            throw new PersistenceException(
                $"With the sql_mode '{modes}', the server would change values without a word, so nothing was saved. " +
                "Give it STRICT_TRANS_TABLES, and not EMPTY_STRING_IS_NULL.");
        }

        if (engine is "MyISAM" or "Aria" or "MEMORY" or "MRG_MyISAM" or "MRG_MYISAM" or "CSV" or "ARCHIVE")
        {
            throw new PersistenceException(
                $"The table \"{table.Name}\" has the engine {engine}, which cannot undo a save that fails, so nothing was saved. " +
                "Alter it with ENGINE = InnoDB.");
        }
    }

    public override SqlText EndInsert(SqlText sql, InsertBatch batch) => batch.SkipsDuplicates
        ? sql.Append(" ON DUPLICATE KEY UPDATE ").Name(batch.Columns[0].Name).Append(" = ").Name(batch.Columns[0].Name)
        : sql;

    // MySQL has no RETURNING. An insert whose number of rows is known reserves all its keys at once, evenly spaced.
    public override async Task<List<long>> Insert(Database database, InsertBatch batch, Mode mode)
    {
        var keys = new List<long>();
        if (batch.Generated is Column key && (await database.Catalog.Find(key, mode)) is { Type: not "counter" })
        {
            return keys;
        }

        await database.Execute(await batch.AsValues(mode), mode);
        if (batch.Generated is not null)
        {
            SqlText sql = database.Sql().Append("SELECT CAST(LAST_INSERT_ID() AS char), CAST(@@auto_increment_increment AS char)");
            await database.Query(sql, null, row => keys.AddRange(Enumerable.Range(0, batch.Rows).Select(index => row.Integer(0) + (index * row.Integer(1)))), mode);
        }

        return keys;
    }

    public override async Task WriteMark(Database database, int number, Mode mode)
    {
        await database.ExecuteOnce(MarkTable, mode);
        await database.Execute(database.Sql().Append("REPLACE INTO weft_mark VALUES (1, ").Parameter(Column.AnyInteger, number).Append(")"), mode);
    }

    public override async Task<int> ReadMark(Database database, Mode mode)
    {
        await database.ExecuteOnce(MarkTable, mode);
        return Convert.ToInt32(await database.ExecuteOnce("SELECT number FROM weft_mark", mode), CultureInfo.InvariantCulture);
    }

    private static SqlText SchemaName(SqlText sql, string schema) => schema.Length == 0 ? sql.Append("DATABASE()") : sql.Parameter(Column.AnyText, schema);

    private SqlText Where(SqlText sql, string schemaColumn, string nameColumn, SqlTable table) =>
        SchemaName(sql.Append($" WHERE {schemaColumn} = "), SchemaOf(table)).Append($" AND {nameColumn} = ").Parameter(Column.AnyText, table.Name);
}
