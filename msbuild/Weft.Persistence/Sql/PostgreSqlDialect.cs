using System.Globalization;
using System.Text;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Sql;

internal sealed class PostgreSqlDialect : Dialect
{
    public static readonly PostgreSqlDialect Instance = new();

    private static readonly Column TextArray = Column.ForValue(typeof(string), "text[]");

    public override string Position => "strpos";

    public override string Same => " IS NOT DISTINCT FROM ";

    public override string NoLimit => "ALL";

    public override string Lock => " FOR NO KEY UPDATE";

    public override bool HasOneWriter => false;

    public override bool SelectsNumbers => false;

    public override StringComparer Names => StringComparer.Ordinal;

    public override int RowsPerInsert(int columns) => 1000;

    public override bool AsksAbout(Column column) => column.Kind is not (ValueKind.Integer or ValueKind.Boolean or ValueKind.Single
        or ValueKind.Text or ValueKind.Guid or ValueKind.Time or ValueKind.Bytes);

    public override ColumnForm PlainForm(Column column) => new PostgreSqlForm(column);

    public override ColumnForm ReadingForm(Column column, Catalog catalog) => PlainForm(column);

    public override ColumnForm FormOf(Column column, Catalog catalog)
    {
        return (column.Kind, AsksAbout(column) ? catalog.Find(column)?.Type : null) switch
        {
            (ValueKind.DateTime or ValueKind.DateTimeOffset, "timestamptz_out") => new PostgreSqlMoment(column, isInstant: true),
            (ValueKind.DateTime or ValueKind.DateTimeOffset or ValueKind.Date, "timestamp_out" or "date_out") =>
                new PostgreSqlMoment(column, isInstant: false),
            (ValueKind.DateTimeOffset, "timetz_out") => new PostgreSqlZonedTime(column),
            (ValueKind.TimeSpan, "interval_out") => new PostgreSqlInterval(column, isTimeOfDay: false),
            (ValueKind.TimeSpan, "time_out") => new PostgreSqlInterval(column, isTimeOfDay: true),
            (ValueKind.Decimal, "cash_out") => new PostgreSqlMoney(column),
            (ValueKind.Double, "float4out") when column.Cast is null => new PostgreSqlWidenedFloat(column),
            (ValueKind.Char, "bpcharout") => new PostgreSqlPaddedChar(column),
            _ => PlainForm(column),
        };
    }

    // A type is named by its output function, which a domain shares with its base type.
    public override SqlText DeclaredColumns(SqlText sql, SqlTable table) => sql
        .Append("SELECT CAST(attname AS text), CAST(typoutput AS text), CASE WHEN attnotnull OR typnotnull THEN 'n' ELSE 'y' END,")
        .Append(" CASE WHEN atthasdef OR typdefault IS NOT NULL THEN 'y' ELSE 'n' END,")
        .Append(" CASE WHEN attgenerated <> '' THEN '2' WHEN attidentity <> '' THEN '1' ELSE '0' END")
        .Append(" FROM pg_catalog.pg_attribute JOIN pg_catalog.pg_type t ON t.oid = atttypid")
        .Append(" WHERE attnum > 0 AND NOT attisdropped AND attrelid = to_regclass(").Parameter(Column.AnyText, NameOf(table)).Append(")");

    // The bits are those of a trigger that runs for each row before an insert.
    public override SqlText InsertHooks(SqlText sql, SqlTable table) => sql
        .Append("SELECT 1 FROM pg_catalog.pg_class c WHERE (relkind NOT IN ('r', 'p') OR relhasrules")
        .Append(" OR EXISTS (SELECT 1 FROM pg_catalog.pg_trigger WHERE tgrelid = c.oid AND tgtype & 7 = 7)) AND c.oid = to_regclass(")
        .Parameter(Column.AnyText, NameOf(table)).Append(")");

    // By name and not with to_regclass, which fails for a schema that the user may not use.
    public override Task<List<ForeignKey>> ForeignKeysTo(Database database, string schema, string table, Mode mode) => Catalog.ReadForeignKeys(database, database.Sql()
        .Append($"SELECT CAST(k.oid AS text), {SchemaName("t")}, CAST(t.relname AS text), CAST(confdeltype AS text),")
        .Append($" {ColumnName("conrelid", "pair.source")}, {ColumnName("confrelid", "pair.target")}, CASE WHEN pg_table_is_visible(t.oid) THEN 'n' ELSE 'y' END")
        .Append(" FROM pg_catalog.pg_constraint k JOIN pg_catalog.pg_class t ON t.oid = conrelid")
        .Append(" JOIN pg_catalog.pg_class p ON p.oid = confrelid, unnest(conkey, confkey) AS pair(source, target)")
        .Append(" WHERE contype = 'f' AND p.relname = ").Parameter(Column.AnyText, table)
        .Append($" AND {(schema.Length == 0 ? "CASE WHEN pg_table_is_visible(p.oid) THEN '' END" : SchemaName("p"))} = ").Parameter(Column.AnyText, schema), mode);

    // An array for each column makes one statement serve any number of rows. The server returns each key as it inserts its row.
    public override async Task<List<long>> Insert(Database database, InsertBatch batch, Mode mode)
    {
        if (batch.Rows == 1)
        {
            return await base.Insert(database, batch, mode);
        }

        ColumnForm[] forms = Array.ConvertAll(batch.Columns, database.Catalog.FormOf);
        IEnumerable<int> places = Enumerable.Range(0, forms.Length);
        SqlText sql = batch.Head().Append(" SELECT ");
        batch.Version(sql.Each(places, ", ", place => sql.Append(forms[place].Parameter($"c{place}"))));
        sql.Append(" FROM unnest(").Each(places, ", ", place => sql.Parameter(TextArray, ArrayOf(batch, place, forms[place])));
        sql.Append(") WITH ORDINALITY AS given (").Each(places, "", place => sql.Append($"c{place}, ")).Append("place) ORDER BY place");
        return await RunInsert(database, await database.Prepare(EndInsert(sql, batch), mode), batch, mode);
    }

    public override Task WriteMark(Database database, int number, Mode mode) =>
        database.Scalar(database.Sql().Append("SELECT set_config('weft.mark', CAST(").Parameter(Column.AnyInteger, number).Append(" AS text), false)"), mode);

    public override async Task<int> ReadMark(Database database, Mode mode) =>
        await database.Scalar(database.Sql().Append("SELECT current_setting('weft.mark', true)"), mode) is string { Length: > 0 } number
            ? int.Parse(number, CultureInfo.InvariantCulture)
            : 0;

    private static string ArrayOf(InsertBatch batch, int place, ColumnForm form)
    {
        var array = new StringBuilder("{");
        for (int cell = place; cell < batch.Cells.Count; cell += batch.Columns.Length)
        {
            _ = (batch.Cells[cell] is object value ? form.Encode(value) : null) switch
            {
                null => array.Append("NULL,"),
                byte[] bytes => array.Append(@"\\x").Append(BitConverter.ToString(bytes).Replace("-", "")).Append(','),
                object text => array.Append('"').Append(((string)text).Replace(@"\", @"\\").Replace("\"", "\\\"")).Append("\","),
            };
        }

        array[array.Length - 1] = '}';
        return array.ToString();
    }

    private static string SchemaName(string table) =>
        $"(SELECT CAST(nspname AS text) FROM pg_catalog.pg_namespace n WHERE n.oid = {table}.relnamespace)";

    private static string ColumnName(string table, string column) =>
        $"(SELECT CAST(attname AS text) FROM pg_catalog.pg_attribute WHERE attrelid = {table} AND attnum = {column})";
}
