using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;

namespace Weft.Persistence.Querying;

/// <summary>
/// The SQL in which the databases differ. Unless a method says otherwise, it takes and gives values in their
/// <see cref="Canonical"/> forms.
/// </summary>
internal abstract class QueryFunctions
{
    public abstract Dialect Dialect { get; }

    /// <summary>Goes around texts that must be equal letter for letter. Null if they always are.</summary>
    public abstract string? TextEquality { get; }

    /// <summary>Goes around decimals that are compared.</summary>
    public virtual string DecimalComparison => "{0}";

    /// <summary>Whether a derived table may name the tables before it.</summary>
    public virtual bool HasLateral => false;

    /// <summary>Whether a derived table may name those of an enclosing query.</summary>
    public virtual bool CorrelatesTables => true;

    /// <summary>Whether the ORDER BY of a subquery may name them.</summary>
    public virtual bool SortsByOuterRow => true;

    /// <summary>Numbers the rows of a derived table in its own order.</summary>
    public virtual string RowPosition => "ROW_NUMBER() OVER ()";

    /// <summary>Goes around the user's SQL, so that a derived table keeps its order.</summary>
    public virtual (string Before, string After) OrderedTable => ("(", ")");

    /// <summary>What a cell of bytes from <see cref="JsonCell"/> is compared with.</summary>
    public virtual string JsonBytes => "{0}";

    protected abstract string AsInteger { get; }

    public static QueryFunctions Of(Dialect dialect) => dialect switch
    {
        SqliteDialect => SqliteFunctions.Instance,
        PostgreSqlDialect => PostgreSqlFunctions.Instance,
        _ => MariaDbFunctions.Instance,
    };

    /// <summary>From any form to the canonical one.</summary>
    public SqlNode Computed(Shape shape) => Comparisons.Single(shape) switch
    {
        SqlPrecise precise => precise.Number,
        SqlValue { Kind: null, IsNull: false } value => throw new Refusal($"a {value.Type.Name} cannot be sent to the database"),
        SqlValue value => value.InFormOf(null),
        { Stored: Column column } node => FromStored(node.As(column.Type), column).As(node.Type).WithNulls(node.IsNullable).InFormOf(null),
        SqlNode node => node,
    };

    public virtual SqlNode Comparable(SqlNode node) => node;

    /// <summary>Ready for SQL's own operators and functions on numbers.</summary>
    public virtual SqlNode Numeric(SqlNode node) => node;

    /// <summary>From any form to one that sorts rightly, and by an index if it can.</summary>
    public virtual SqlNode Sortable(SqlNode node) => node.Stored?.Kind switch
    {
        null => Computed(node) is SqlTicks ticks ? ticks.Native : Comparable(Computed(node)),
        ValueKind.Integer or ValueKind.Text or ValueKind.Bytes or ValueKind.Guid => node,
        ValueKind.Boolean => Computed(node),
        _ => new SqlFormed(node, (form, name) => form.Compared(name)),
    };

    /// <summary>From any form to what rows are grouped by. The first has the key's value, and the last alone tells keys apart.</summary>
    public virtual SqlNode[] GroupKeys(SqlNode node) =>
        node.Kind is ValueKind.Text && TextEquality is string exact ? [node, Nodes.Call(node.Type, exact, Computed(node))] : [node];

    public virtual string Direction(Ordering ordering) => ordering.IsDescending ? " DESC" : "";

    /// <summary>The format that selects a canonical value as something that every provider passes on.</summary>
    public virtual string Selected(Column canonical) => Dialect.PlainForm(canonical).Selected("{0}");

    /// <summary>Takes a value in any form.</summary>
    public abstract SqlNode IsNumber(SqlNode real);

    public virtual SqlNode Integers(SqlNode left, string sign, SqlNode right)
    {
        bool mayDivideByZero = sign is "/" or "%" && right is not SqlFormat { Arguments.Length: 0 };
        SqlNode second = mayDivideByZero ? NonZero(Wide(right)) : Wide(right);
        return new SqlInteger(left.Type, IntegerFormat(sign), Wide(left), second);
    }

    public virtual SqlNode Decimals(SqlNode left, string sign, SqlNode right) => Doubles(left, sign, right);

    public SqlNode Doubles(SqlNode left, string sign, SqlNode right) =>
        Nodes.Call(left.Type, $"({{0}} {sign} {{1}})", Numeric(left), sign == "/" ? NonZero(Numeric(right)) : Numeric(right));

    public abstract SqlNode ToDecimal(SqlNode number);

    public abstract SqlNode ToDouble(SqlNode number);

    /// <summary>Cuts the fraction off.</summary>
    public abstract SqlNode ToInteger(SqlNode number);

    /// <summary>Notes that a number has no fraction.</summary>
    public virtual SqlNode Whole(SqlNode number) => number;

    public virtual SqlNode Floor(SqlNode number) => Nodes.Call(number.Type, "floor({0})", number);

    public virtual SqlNode Ceiling(SqlNode number) => Nodes.Call(number.Type, "ceiling({0})", number);

    public virtual SqlNode Sum(SqlNode number, Aggregation rows) => number.Kind is ValueKind.Integer or ValueKind.Decimal or ValueKind.Single or ValueKind.Double
        ? Nodes.Coalesce(rows.Over("SUM({0})", Numeric(number)), Nodes.Number(0))
        : throw new Refusal($"a {number.Type.Name} is not a number");

    /// <summary>Takes a value in any form, and keeps a date's, so that it loads as the member does.</summary>
    public virtual SqlNode Extreme(string function, SqlNode value, Aggregation rows) => rows.Over(
        function + "({0})", value.Stored?.Kind is ValueKind.DateTime or ValueKind.DateTimeOffset or ValueKind.Date ? value : Comparable(Computed(value)));

    /// <summary>Takes the name of a property of <see cref="DateTime"/>.</summary>
    public abstract SqlNode CalendarPart(string name, SqlNode ticks);

    /// <summary>The number of the day that <see cref="DateTime.AddMonths"/> gives.</summary>
    public abstract SqlNode DaysAfterMonths(SqlNode ticks, SqlNode months);

    /// <summary>Sorts by the characters' numbers.</summary>
    public virtual SqlNode Ordinal(SqlNode text) => Nodes.Call(text.Type, TextEquality!, text);

    public virtual SqlNode Length(SqlNode text) => Nodes.Call(typeof(int), "char_length({0})", text);

    /// <summary>Counts from one, and is zero where the part is missing.</summary>
    public virtual SqlNode Position(SqlNode text, SqlNode part) => Nodes.Call(typeof(int), Dialect.Position + "({0}, {1})", text, part);

    public virtual SqlNode Substring(SqlNode text, SqlNode start, SqlNode? length) =>
        length is null ? Nodes.Call(text.Type, "substr({0}, {1} + 1)", text, start) : Nodes.Call(text.Type, "substr({0}, {1} + 1, {2})", text, start, length);

    public virtual SqlNode Last(SqlNode text, SqlNode length) => Nodes.Call(text.Type, "right({0}, {1})", text, length);

    public virtual SqlNode Trim(SqlNode text, SqlValue characters, bool start, bool end)
    {
        text = start ? Nodes.Call(text.Type, "ltrim({0}, {1})", text, characters) : text;
        return end ? Nodes.Call(text.Type, "rtrim({0}, {1})", text, characters) : text;
    }

    /// <summary>NULL if any part is.</summary>
    public virtual SqlNode Concat(SqlNode[] parts) => Nodes.Call(typeof(string), $"({string.Join(" || ", Nodes.Places(parts.Length))})", parts);

    public SqlNode TextOfNumber(SqlNode number) => Nodes.Call(typeof(string), Dialect.AsText("{0}"), number);

    public SqlNode TextOfGuid(SqlNode guid) => TextOfNumber(guid);

    public abstract SqlNode TextOfChar(SqlNode code);

    public abstract SqlNode CodeOf(SqlNode letter);

    /// <summary>Writes the source of a select whose rows are those of a JSON array of arrays.</summary>
    public abstract void JsonRows(SqlText sql, string json, List<object[]> rows);

    /// <summary>One cell of such a row, as what a parameter would be. Bytes are in hexadecimal digits.</summary>
    public abstract string JsonCell(int index, bool isBytes);

    protected static SqlNode Normalized(SqlNode stored) => new SqlFormed(stored, (form, name) => form.Normalized(name));

    protected static SqlNode NonZero(SqlNode number) => Nodes.Call(number.Type, "NULLIF({0}, 0)", number).WithNulls(true);

    protected abstract SqlNode FromStored(SqlNode node, Column column);

    protected virtual string IntegerFormat(string sign) => $"({{0}} {sign} {{1}})";

    protected SqlNode Days(SqlNode ticks) => Integers(ticks, "/", Nodes.Number(TimeSpan.TicksPerDay));

    private SqlNode Wide(SqlNode number) => number is SqlInteger or SqlValue or SqlTicks or SqlFormat { Arguments.Length: 0 } ? number : new SqlInteger(number.Type, AsInteger, number);

    /// <summary>Is known to have 64 bits and a sign.</summary>
    private sealed class SqlInteger(Type type, string format, params SqlNode[] arguments) : SqlFormat(type, format, arguments);
}
