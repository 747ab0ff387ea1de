namespace Weft.Persistence.Querying;

/// <summary>
/// Decimals in a database that has none. One is whatever has its digits as its text. Arithmetic is done with doubles, and
/// rounded once to the places that the true result has, which makes it exact up to 15 digits.
/// </summary>
internal static class SqliteDecimals
{
    /// <summary>SQLite writes a very large or small REAL with an exponent.</summary>
    private const string Digits = "iif({0} LIKE '%e%', printf('%.28f', {0}), {0})";
    private const string Point = "instr({0} || '.', '.')";

    public static SqlNode Number(SqlNode node) => node is Scaled ? node : Nodes.Call(node.Type, "CAST({0} AS NUMERIC)", node);

    public static SqlNode Whole(SqlNode number) => new Scaled("{0}", number, Nodes.Number(0));

    public static SqlNode OfReal(SqlNode real) => Nodes.Call(typeof(decimal), "iif({0} IS NULL, NULL, CAST(printf('%.15g', {0}) AS REAL))", real);

    /// <summary>One text for all that are equal.</summary>
    public static SqlNode Shortest(SqlNode node) =>
        Nodes.Call(node.Type, "iif(instr({0}, '.'), rtrim(rtrim({0}, '0'), '.'), {0} || '')", Nodes.Call(node.Type, Digits, node));

    public static SqlNode Compute(SqlNode left, string sign, SqlNode right) => sign == "/"
        ? OfReal(Nodes.Call(typeof(double), "(CAST({0} AS REAL) / {1})", left, Number(right)).WithNulls(true))
        : Rounded(
            Nodes.Call(left.Type, $"({{0}} {sign} {{1}})", Raw(left), Raw(right)),
            Nodes.Call(typeof(long), sign == "*" ? "({0} + {1})" : "max({0}, {1})", Places(left), Places(right))).As(left.Type);

    /// <summary>Whole parts and fractions are added apart, so that no error of a long sum reaches the last place.</summary>
    public static SqlNode Sum(SqlNode term, Aggregation rows)
    {
        SqlNode whole = Total(rows, "CAST({0} AS INTEGER)", Raw(term));
        SqlNode fraction = Total(rows, "({0} - CAST({0} AS INTEGER))", Raw(term));
        SqlNode places = Most(rows, Places(term));
        SqlNode number = Rounded(Nodes.Call(term.Type, "({0} + {1})", whole, fraction), places).As(term.Type);
        return new SqlPrecise(number, term is Scaled ? Nodes.Call(typeof(string), "({0} || ' ' || round({1}, {2}))", whole, fraction, places) : EveryDigit(term, rows));
    }

    /// <summary>Adds the digits in five groups, each of which has room for 900 million rows.</summary>
    private static SqlNode EveryDigit(SqlNode term, Aggregation rows)
    {
        SqlNode text = Nodes.Call(typeof(string), Digits, term);
        return Nodes.Call(
            typeof(string),
            "({0} || 'e10 ' || {1} || ' ' || {2} || 'e-10 ' || {3} || 'e-20 ' || {4} || 'e-28:' || {5})",
            Group(11, $"CAST(substr({{0}}, 1, max(0, {Point} - 11)) AS INTEGER)"),
            Group(0, Signed($"abs(CAST(substr({{0}}, {Point}, -10) AS INTEGER))")),
            Group(0, Fraction(1, 10)),
            Group(12, Fraction(11, 10)),
            Group(22, Fraction(21, 8)),
            Most(rows, Nodes.Call(typeof(long), $"max(0, length({{0}}) - {Point})", text)));

        // Most values are too short to have digits in most groups.
        SqlNode Group(int shortest, string format) => Total(rows, shortest == 0 ? format : $"iif(length({{0}}) < {shortest}, 0, {format})", text);

        static string Fraction(int first, int count) => Signed($"CAST(substr(substr({{0}}, {Point} + {first}) || '0000000000', 1, {count}) AS INTEGER)");

        static string Signed(string digits) => $"(iif({{0}} LIKE '-%', -1, 1) * {digits})";
    }

    private static SqlNode Total(Aggregation rows, string format, SqlNode term) =>
        Nodes.Coalesce(rows.Over("SUM({0})", Nodes.Call(typeof(long), format, term)), Nodes.Number(0));

    private static SqlNode Most(Aggregation rows, SqlNode places) =>
        places is SqlFormat { Arguments.Length: 0 } ? places : Nodes.Coalesce(rows.Over("MAX({0})", places), Nodes.Number(0));

    private static Scaled Rounded(SqlNode raw, SqlNode places) => new("round({0}, {1})", raw, places);

    private static SqlNode Raw(SqlNode node) => (node as Scaled)?.Arguments[0] ?? Number(node);

    private static SqlNode Places(SqlNode node) =>
        (node as Scaled)?.Arguments[1] ?? Nodes.Call(typeof(long), $"iif({{0}} LIKE '%e%', 28, max(0, length(rtrim({{0}}, '0')) - {Point}))", node);

    /// <summary>A result that is not rounded yet, and its places.</summary>
    private sealed class Scaled(string format, SqlNode raw, SqlNode places) : SqlFormat(typeof(decimal), format, raw, places);
}
