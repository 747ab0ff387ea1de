using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;

namespace Weft.Persistence.Querying;

internal sealed class SqliteFunctions : QueryFunctions
{
    public static readonly SqliteFunctions Instance = new();

    /// <summary>The Julian day of <see cref="DateTime.MinValue"/>.</summary>
    private const string FirstDay = "1721425.5";

    /// <summary>From the bytes of <see cref="Guid.ToByteArray"/>, of which the first three groups are reversed.</summary>
    private static readonly string GuidOfBytes = "lower(" + string.Join(" || '-' || ", ((int[][])[[4, 3, 2, 1], [6, 5], [8, 7], [9, 10], [11, 12, 13, 14, 15, 16]])
        .Select(group => string.Join(" || ", group.Select(at => $"nullif(hex(substr({{0}}, {at}, 1)), '')")))) + ")";

    public override Dialect Dialect => SqliteDialect.Instance;

    public override string TextEquality => "({0} COLLATE BINARY)";

    public override string DecimalComparison => "CAST({0} AS NUMERIC)";

    public override string JsonBytes => "hex({0})";

    public override bool SortsByOuterRow => false;

    protected override string AsInteger => "CAST({0} AS INTEGER)";

    public override SqlNode Comparable(SqlNode node) => node.Kind == ValueKind.Decimal ? SqliteDecimals.Number(node) : node;

    // SQLite has no NaN, and would take the text that stands for it as zero.
    public override SqlNode Numeric(SqlNode node) => node.Kind is ValueKind.Single or ValueKind.Double && node is not SqlFormat
        ? Nodes.Call(node.Type, "CAST(nullif({0}, 'NaN') AS REAL)", node).WithNulls(true)
        : Comparable(node);

    public override SqlNode Sortable(SqlNode node) =>
        node.Stored is { Kind: ValueKind.Guid, Guids: GuidForm.Bytes } ? Computed(node) : base.Sortable(node);

    // One value can be stored in several forms.
    public override SqlNode[] GroupKeys(SqlNode node) => node switch
    {
        _ when node.Stored is Column column && Keys.HasOneForm(column) => base.GroupKeys(node),
        { Kind: ValueKind.Decimal } => [SqliteDecimals.Shortest(Computed(node))],
        _ => base.GroupKeys(Computed(node)),
    };

    public override SqlNode IsNumber(SqlNode real) => Nodes.Test("({0} IS NOT 'NaN')", real).WithNulls(false);

    public override SqlNode Decimals(SqlNode left, string sign, SqlNode right) => SqliteDecimals.Compute(left, sign, right);

    public override SqlNode ToDecimal(SqlNode number) => Arithmetic.IsFraction(number) ? SqliteDecimals.OfReal(Numeric(number)) : SqliteDecimals.Whole(number);

    public override SqlNode ToDouble(SqlNode number) =>
        number.Kind is ValueKind.Single or ValueKind.Double ? number : Nodes.Call(typeof(double), "CAST({0} AS REAL)", number);

    public override SqlNode ToInteger(SqlNode number) => Nodes.Call(typeof(long), AsInteger, Numeric(number));

    public override SqlNode Whole(SqlNode number) => number.Kind == ValueKind.Decimal ? SqliteDecimals.Whole(number) : number;

    // Not every build of SQLite has the functions.
    public override SqlNode Floor(SqlNode number) => Whole(Nodes.Call(number.Type, "(round({0}) - (round({0}) > {0}))", Numeric(number)));

    public override SqlNode Ceiling(SqlNode number) => Whole(Nodes.Call(number.Type, "(round({0}) + (round({0}) < {0}))", Numeric(number)));

    public override SqlNode Sum(SqlNode number, Aggregation rows) => number.Kind == ValueKind.Decimal ? SqliteDecimals.Sum(number, rows) : base.Sum(number, rows);

    public override SqlNode Extreme(string function, SqlNode value, Aggregation rows) => base.Extreme(function, Computed(value), rows);

    public override SqlNode CalendarPart(string name, SqlNode ticks)
    {
        char part = name switch { "Year" => 'Y', "Month" => 'm', "Day" => 'd', _ => 'j' };
        return Nodes.Call(typeof(int), $"CAST(strftime('%{part}', {{0}} + {FirstDay}) AS INTEGER)", Days(ticks));
    }

    // SQLite would go on from the 31st of a short month into the next.
    public override SqlNode DaysAfterMonths(SqlNode ticks, SqlNode months)
    {
        const string Month = "julianday({0} + " + FirstDay + ", 'start of month', ";
        const string SameDay = Month + "{1} || ' months') + strftime('%d', {0} + " + FirstDay + ")";
        const string NextMonth = Month + "({1} + 1) || ' months')";
        return Nodes.Call(typeof(long), $"CAST(min({SameDay}, {NextMonth}) - 1 - {FirstDay} AS INTEGER)", Days(ticks), months);
    }

    public override SqlNode Length(SqlNode text) => Nodes.Call(typeof(int), "length({0})", text);

    public override SqlNode Last(SqlNode text, SqlNode length) => Nodes.Call(text.Type, "substr({0}, -{1}, {1})", text, length);

    public override SqlNode TextOfChar(SqlNode code) => Nodes.When(Nodes.Test("({0} > 0)", code), Nodes.Call(typeof(string), "char({0})", code));

    public override SqlNode CodeOf(SqlNode letter) => Nodes.Call(typeof(char), "unicode({0})", letter).WithNulls(true);

    public override void JsonRows(SqlText sql, string json, List<object[]> rows) => sql.Append("json_each(").Parameter(Column.AnyText, json).Append(") AS j");

    public override string JsonCell(int index, bool isBytes) => $"json_extract(j.value, '$[{index}]')";

    protected override string IntegerFormat(string sign) => sign == "^" ? "(({0} | {1}) - ({0} & {1}))" : base.IntegerFormat(sign);

    protected override SqlNode FromStored(SqlNode node, Column column) => column.Kind switch
    {
        ValueKind.DateTime or ValueKind.DateTimeOffset or ValueKind.TimeSpan or ValueKind.Char => Normalized(node),
        ValueKind.Date => Integers(Days(Normalized(node)), "*", Nodes.Number(TimeSpan.TicksPerDay)),
        ValueKind.Time => Nodes.Call(
            node.Type, "(((substr({0}, 1, 2) * 60 + substr({0}, 4, 2)) * 60 + substr({0}, 7, 2)) * 10000000 + substr({0}, 10))", Normalized(node)),
        ValueKind.Boolean => Nodes.Call(node.Type, "({0} NOT IN (0, 'false'))", node),
        ValueKind.Decimal when column.Code == TypeCode.UInt64 => Nodes.Call(node.Type, "iif({0} LIKE '-%', printf('%u', {0}), {0})", node),
        ValueKind.Guid => Nodes.Call(node.Type, column.Guids == GuidForm.Bytes ? GuidOfBytes : "lower({0})", node),
        ValueKind.Text => Nodes.Call(node.Type, "CAST({0} AS TEXT)", node),
        _ => node,
    };
}
