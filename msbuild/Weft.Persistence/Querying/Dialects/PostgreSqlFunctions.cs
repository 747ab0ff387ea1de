using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;

namespace Weft.Persistence.Querying;

internal sealed class PostgreSqlFunctions : QueryFunctions
{
    public static readonly PostgreSqlFunctions Instance = new();

    private const string FirstDay = "DATE '0001-01-01'";
    private const string TimeOfDay = "CAST(extract(epoch FROM CAST({0} AS time)) * 1000000 AS bigint) * 10";
    private const string Midnight = "CAST(CAST({0} AS date) - " + FirstDay + " AS bigint) * 864000000000";

    public override Dialect Dialect => PostgreSqlDialect.Instance;

    public override string? TextEquality => null;

    public override bool HasLateral => true;

    protected override string AsInteger => "CAST({0} AS bigint)";

    // An index has its NULLs last, and serves only an order that does not say otherwise.
    public override string Direction(Ordering ordering) =>
        !ordering.Key.IsNullable ? base.Direction(ordering) : ordering.IsDescending ? " DESC NULLS LAST" : " NULLS FIRST";

    public override string Selected(Column canonical) => canonical.Kind switch
    {
        ValueKind.Bytes => "{0}",
        ValueKind.Double => "'#' || encode(float8send(CAST({0} AS float8)), 'hex')",
        _ => "CAST({0} AS text)",
    };

    public override SqlNode IsNumber(SqlNode real) => Nodes.Test("(CAST({0} AS float8) <> 'NaN')", real);

    // A quotient has as many places as the dividend, or else only 16 digits.
    public override SqlNode Decimals(SqlNode left, string sign, SqlNode right) =>
        base.Decimals(sign == "/" ? Nodes.Call(left.Type, "round({0}, 40)", left) : left, sign, right);

    public override SqlNode ToDecimal(SqlNode number) => Nodes.Call(typeof(decimal), "CAST({0} AS numeric)", number);

    public override SqlNode ToDouble(SqlNode number) => Nodes.Call(typeof(double), "CAST({0} AS float8)", number);

    public override SqlNode ToInteger(SqlNode number) => Nodes.Call(typeof(long), "CAST(trunc({0}) AS bigint)", number);

    public override SqlNode Extreme(string function, SqlNode value, Aggregation rows) => value.Kind switch
    {
        ValueKind.Boolean => rows.Over(function == "MIN" ? "bool_and({0})" : "bool_or({0})", Computed(value)),
        ValueKind.Guid => rows.Over($"CAST({function}(CAST({{0}} AS text) COLLATE \"C\") AS uuid)", Computed(value)),
        _ => base.Extreme(function, value, rows),
    };

    public override SqlNode CalendarPart(string name, SqlNode ticks) =>
        Nodes.Call(typeof(int), $"CAST(extract({(name == "DayOfYear" ? "doy" : name.ToLowerInvariant())} FROM {{0}}) AS integer)", Date(ticks));

    public override SqlNode DaysAfterMonths(SqlNode ticks, SqlNode months) =>
        Nodes.Call(typeof(long), $"(CAST({{0}} + make_interval(0, CAST({{1}} AS integer)) AS date) - {FirstDay})", Date(ticks), months);

    public override SqlNode Ordinal(SqlNode text) => Nodes.Call(text.Type, "({0} COLLATE \"C\")", text);

    // A negative length is an error, even in a row that an earlier condition rules out.
    public override SqlNode Substring(SqlNode text, SqlNode start, SqlNode? length) => base.Substring(
        text, Nodes.Call(start.Type, "CAST({0} AS integer)", start), length is null ? null : Nodes.Call(length.Type, "CAST(abs({0}) AS integer)", length));

    public override SqlNode TextOfChar(SqlNode code) => Nodes.Call(typeof(string), "chr(CAST(NULLIF({0}, 0) AS integer))", code).WithNulls(true);

    public override SqlNode CodeOf(SqlNode letter) => Nodes.Call(typeof(char), "ascii({0})", letter);

    public override void JsonRows(SqlText sql, string json, List<object[]> rows) =>
        sql.Append("jsonb_array_elements(CAST(").Parameter(Column.AnyText, json).Append(" AS jsonb)) AS j (cells)");

    public override string JsonCell(int index, bool isBytes) => isBytes ? $"decode(j.cells ->> {index}, 'hex')" : $"j.cells ->> {index}";

    protected override string IntegerFormat(string sign) => base.IntegerFormat(sign == "^" ? "#" : sign);

    protected override SqlNode FromStored(SqlNode node, Column column) => column.Kind switch
    {
        ValueKind.DateTime or ValueKind.DateTimeOffset => new SqlTicks($"({Midnight} + {TimeOfDay})", Cast(Normalized(node), "timestamp")),
        ValueKind.Date => new SqlTicks($"({Midnight})", Cast(Normalized(node), "date")),
        ValueKind.Time => Nodes.Call(node.Type, $"({TimeOfDay})", node),
        ValueKind.TimeSpan => Cast(Normalized(node), "bigint"),
        ValueKind.Decimal => Cast(Normalized(node), "numeric"),
        ValueKind.Double => Cast(Normalized(node), "float8"),
        ValueKind.Single => Cast(node, "float8"),
        ValueKind.Char => CodeOf(Cast(node, "text")),
        ValueKind.Text => Cast(node, "text"),
        ValueKind.Boolean when column.Cast is not null => Cast(Cast(node, "text"), "boolean"),
        ValueKind.Guid when column.Cast is not null => Cast(Cast(node, "text"), "uuid"),
        ValueKind.Integer when column.Cast is not null => Cast(node, "bigint"),
        _ => node,
    };

    private static SqlNode Cast(SqlNode node, string type) => Nodes.Call(node.Type, $"CAST({{0}} AS {type})", node);

    private SqlNode Date(SqlNode ticks) => (ticks as SqlTicks)?.Native ?? Nodes.Call(ticks.Type, $"({FirstDay} + CAST({{0}} AS integer))", Days(ticks));
}
