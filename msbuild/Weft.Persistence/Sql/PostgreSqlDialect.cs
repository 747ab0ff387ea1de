using Weft.Persistence.Mapping;

namespace Weft.Persistence.Sql;

internal sealed class PostgreSqlDialect : Dialect
{
    public static readonly PostgreSqlDialect Instance = new();

    public override string Position => "strpos";

    public override string Same => " IS NOT DISTINCT FROM ";

    public override string NoLimit => "ALL";

    public override bool HasOneWriter => false;

    public override bool SelectsNumbers => false;

    public override StringComparer Names => StringComparer.Ordinal;

    public override ColumnForm PlainForm(Column column) => new PostgreSqlForm(column);

    public override ColumnForm ReadingForm(Column column, Catalog catalog) => PlainForm(column);

    public override ColumnForm FormOf(Column column, Catalog catalog)
    {
        bool isPlain = column.Kind is ValueKind.Integer or ValueKind.Boolean or ValueKind.Single or ValueKind.Text
            or ValueKind.Guid or ValueKind.Time or ValueKind.Bytes;
        return (column.Kind, isPlain ? null : catalog.Find(column)?.Type) switch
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
    public override SqlText DeclaredColumns(SqlText sql, string table) => sql
        .Append("SELECT CAST(attname AS text), CAST(typoutput AS text), CASE WHEN attnotnull OR typnotnull THEN 'n' ELSE 'y' END,")
        .Append(" CASE WHEN atthasdef OR typdefault IS NOT NULL THEN 'y' ELSE 'n' END")
        .Append(" FROM pg_catalog.pg_attribute JOIN pg_catalog.pg_type t ON t.oid = atttypid")
        .Append(" WHERE attnum > 0 AND NOT attisdropped AND attrelid = to_regclass(").Parameter(Column.AnyText, Quote(table)).Append(")");

    // By name and not with to_regclass, which fails for a schema that the user may not use.
    public override List<ForeignKey> ForeignKeysTo(Database database, string schema, string table) => Catalog.ReadForeignKeys(database, database.Sql()
        .Append($"SELECT CAST(k.oid AS text), {SchemaOf("t")}, CAST(t.relname AS text), CAST(confdeltype AS text),")
        .Append($" {NameOf("conrelid", "pair.source")}, {NameOf("confrelid", "pair.target")}")
        .Append(" FROM pg_catalog.pg_constraint k JOIN pg_catalog.pg_class t ON t.oid = conrelid")
        .Append(" JOIN pg_catalog.pg_class p ON p.oid = confrelid, unnest(conkey, confkey) AS pair(source, target)")
        .Append(" WHERE contype = 'f' AND p.relname = ").Parameter(Column.AnyText, table)
        .Append($" AND {SchemaOf("p")} = ").Parameter(Column.AnyText, schema));

    /// <summary>Empty for a table that the search path leads to.</summary>
    private static string SchemaOf(string table) => $"CASE WHEN pg_table_is_visible({table}.oid) THEN '' ELSE " +
        $"(SELECT CAST(nspname AS text) FROM pg_catalog.pg_namespace n WHERE n.oid = {table}.relnamespace) END";

    private static string NameOf(string table, string column) =>
        $"(SELECT CAST(attname AS text) FROM pg_catalog.pg_attribute WHERE attrelid = {table} AND attnum = {column})";
}
