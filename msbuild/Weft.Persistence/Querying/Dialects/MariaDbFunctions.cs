using System.Globalization;
using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;

namespace Weft.Persistence.Querying;

/// <summary>Writes only what MySQL 8 has too.</summary>
internal sealed class MariaDbFunctions : QueryFunctions
{
    public static readonly MariaDbFunctions Instance = new();

    private const string FirstDay = "DATE '0001-01-01'";
    private const int LongestVarchar = 4000;

    public override Dialect Dialect => MariaDbDialect.Instance;

    public override string TextEquality => "CAST(CONVERT({0} USING utf8mb4) AS binary)";

    public override bool CorrelatesTables => false;

    // Both servers would drop the order. Only MariaDB runs the first comment, and only MySQL the others.
    public override string RowPosition => "/*M! ROWNUM() + 0 * */ ROW_NUMBER() OVER ()";

    public override (string Before, string After) OrderedTable => ("(/*!80000 ( */ ", $"/*!80000 ) LIMIT {Dialect.NoLimit} */)");

    protected override string AsInteger => "CAST({0} AS signed)";

    // The usual collations would leave texts that differ in any order.
    public override SqlNode Sortable(SqlNode node) => node.Kind == ValueKind.Text ? Ordinal(node) : base.Sortable(node);

    public override SqlNode[] GroupKeys(SqlNode node) => node.Stored?.Kind is ValueKind.Char or ValueKind.Boolean ? [node, Computed(node)] : base.GroupKeys(node);

    public override SqlNode IsNumber(SqlNode real) => Nodes.True;

    // A quotient has only four more places than the dividend.
    public override SqlNode Decimals(SqlNode left, string sign, SqlNode right) => base.Decimals(sign == "/" ? Widest(left) : left, sign, right);

    public override SqlNode ToDecimal(SqlNode number) => Arithmetic.IsFraction(number) ? Widest(number) : Nodes.Call(typeof(decimal), "CAST({0} AS decimal(20))", number);

    public override SqlNode ToDouble(SqlNode number) => Nodes.Call(typeof(double), "({0} + 0e0)", number);

    public override SqlNode ToInteger(SqlNode number) => Nodes.Call(typeof(long), "CAST(truncate({0}, 0) AS signed)", number);

    public override SqlNode Extreme(string function, SqlNode value, Aggregation rows) =>
        value.Kind == ValueKind.Text ? Exact(rows.Over(function + "({0})", Sortable(value))) : base.Extreme(function, value, rows);

    public override SqlNode CalendarPart(string name, SqlNode ticks) => Nodes.Call(typeof(int), name.ToLowerInvariant() + "({0})", Date(ticks));

    public override SqlNode DaysAfterMonths(SqlNode ticks, SqlNode months) =>
        Nodes.Call(typeof(long), $"datediff(date_add({{0}}, INTERVAL {{1}} MONTH), {FirstDay})", Date(ticks), months);

    public override SqlNode Position(SqlNode text, SqlNode part) => base.Position(Exact(text), part);

    public override SqlNode Trim(SqlNode text, SqlValue characters, bool start, bool end) => Nodes.Call(
        text.Type, "regexp_replace({0}, {1}, '')", Exact(text), characters.Then(typeof(string), it =>
        {
            string run = $"[{string.Concat(((string)it).Select(letter => @"\x{" + ((int)letter).ToString("x", CultureInfo.InvariantCulture) + "}"))}]+";
            return start && end ? $@"\A{run}|{run}\z" : start ? $@"\A{run}" : $@"{run}\z";
        }));

    public override SqlNode Concat(SqlNode[] parts) => Nodes.Call(typeof(string), $"concat({string.Join(", ", Nodes.Places(parts.Length))})", parts);

    public override SqlNode TextOfChar(SqlNode code) =>
        Nodes.When(Nodes.Test("({0} > 0)", code), Exact(Nodes.Call(typeof(string), "char({0} USING utf32)", code)));

    public override SqlNode CodeOf(SqlNode letter) => Nodes.Call(typeof(char), "ord(CONVERT({0} USING utf32))", letter);

    public override void JsonRows(SqlText sql, string json, List<object[]> rows) => sql
        .Append("JSON_TABLE(").Parameter(Column.AnyText, json).Append(", '$[*]' COLUMNS (")
        .Each(Enumerable.Range(0, rows[0].Length), ", ", index => sql.Append($"c{index} {TypeOf(rows, index)} PATH '$[{index}]'")).Append(")) AS j");

    public override string JsonCell(int index, bool isBytes) => isBytes ? $"unhex(j.c{index})" : $"j.c{index}";

    // The operators on bits give no sign.
    protected override string IntegerFormat(string sign) =>
        sign is "&" or "|" or "^" ? $"CAST({{0}} {sign} {{1}} AS signed)" : base.IntegerFormat(sign == "/" ? "DIV" : sign);

    protected override SqlNode FromStored(SqlNode node, Column column) => column.Kind switch
    {
        ValueKind.DateTime or ValueKind.DateTimeOffset or ValueKind.Date =>
            new SqlTicks($"(timestampdiff(MICROSECOND, {FirstDay}, {{0}}) * 10)", column.Kind == ValueKind.DateTimeOffset ? Normalized(node) : node.InFormOf(null)),
        ValueKind.Time => Nodes.Call(node.Type, "((((hour({0}) * 60 + minute({0})) * 60 + second({0})) * 1000000 + microsecond({0})) * 10)", node),
        ValueKind.TimeSpan => Normalized(node),
        ValueKind.Boolean => Nodes.Call(node.Type, "({0} <> 0)", node),
        ValueKind.Char => CodeOf(node),
        ValueKind.Text => Exact(node),
        ValueKind.Guid => Nodes.Call(node.Type, "lower({0})", Exact(node)),
        _ => node,
    };

    /// <summary>Makes the functions on text mind case and accents.</summary>
    private static SqlNode Exact(SqlNode text) => text is SqlExactText ? text : new SqlExactText(text);

    private static SqlNode Widest(SqlNode number) => Nodes.Call(typeof(decimal), "CAST({0} AS decimal(65, 30))", number);

    // The server looks up values of a bounded type in an index of its own making. Few lengths make few statements.
    private static string TypeOf(List<object[]> rows, int index)
    {
        int length = rows.Max(row => (row[index] as string)?.Length ?? (2 * (row[index] as byte[])?.Length) ?? 0);
        string text = length <= 100 ? "varchar(100)" : length <= LongestVarchar ? $"varchar({((length / 100) + 1) * 100})" : "longtext";
        return rows[0][index] is long ? "bigint" : text + " CHARACTER SET utf8mb4 COLLATE utf8mb4_bin";
    }

    private SqlNode Date(SqlNode ticks) => (ticks as SqlTicks)?.Native ?? Nodes.Call(ticks.Type, $"date_add({FirstDay}, INTERVAL {{0}} DAY)", Days(ticks));

    private sealed class SqlExactText(SqlNode text) : SqlFormat(text.Type, "(CONVERT({0} USING utf8mb4) COLLATE utf8mb4_bin)", text);
}
