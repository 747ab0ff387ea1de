using System.Globalization;

namespace Weft.Persistence.Querying;

/// <summary>Builds the SQL that is the same in every database, and leaves out what is known to be true or false.</summary>
internal static class Nodes
{
    public static readonly SqlNode True = Test("(1 = 1)");
    public static readonly SqlNode False = Test("(1 = 0)");

    public static SqlNode Call(Type type, string format, params SqlNode[] arguments) => new SqlFormat(type, format, arguments);

    public static SqlNode Test(string format, params SqlNode[] arguments) => new SqlFormat(typeof(bool), format, arguments) { IsCondition = true };

    public static SqlNode Truth(bool value) => value ? True : False;

    public static SqlNode Number(long value) => Call(typeof(long), value.ToString("0;(-0)", CultureInfo.InvariantCulture));

    public static SqlNode And(params IEnumerable<SqlNode> terms) => Logic(isOr: false, terms);

    public static SqlNode Or(params IEnumerable<SqlNode> terms) => Logic(isOr: true, terms);

    public static SqlNode Not(SqlNode condition) =>
        condition == True ? False
        : condition == False ? True
        : Test(condition.IsNullable ? "({0} IS NOT TRUE)" : "(NOT {0})", condition).WithNulls(false);

    public static SqlNode IsNull(SqlNode node) => node switch
    {
        SqlValue { IsNull: true } => True,
        { IsNullable: false } => False,
        _ => Test("({0} IS NULL)", node).WithNulls(false),
    };

    public static SqlNode HasValue(SqlNode node) => node is SqlValue { IsNull: true } or { IsNullable: false }
        ? Not(IsNull(node))
        : Test("({0} IS NOT NULL)", node).WithNulls(false);

    /// <summary>A condition as a value, which is never NULL.</summary>
    public static SqlNode Decided(SqlNode node) => node is { IsCondition: true, IsNullable: true } ? Test("({0} IS TRUE)", node).WithNulls(false) : node;

    /// <summary>The two results must be in one form.</summary>
    public static SqlNode Case(SqlNode test, SqlNode then, SqlNode otherwise)
    {
        if (test == True || test == False)
        {
            return test == True ? then : otherwise;
        }

        SqlNode typed = then is SqlValue { IsNull: true } ? otherwise : then;
        SqlNode[] parts = otherwise is SqlCase chain ? [test, then, .. chain.Parts] : [test, then, otherwise];
        return new SqlCase(typed.Type, parts, then.IsNullable || otherwise.IsNullable) { Stored = typed.Stored };
    }

    public static SqlNode When(SqlNode test, SqlNode then) => Case(test, then, SqlValue.Null(then.Type).InFormOf(then.Stored));

    public static SqlNode Coalesce(SqlNode first, SqlNode second) => first.IsNullable
        ? Call(first.Type, "COALESCE({0}, {1})", first, second).WithNulls(second.IsNullable).InFormOf(first.Stored)
        : first;

    /// <summary>The placeholders for this many arguments.</summary>
    public static IEnumerable<string> Places(int count, int first = 0) =>
        Enumerable.Range(first, count).Select(index => "{" + index.ToString(CultureInfo.InvariantCulture) + "}");

    /// <summary>The sources that a node names, but for those of its own subqueries.</summary>
    public static HashSet<Source> SourcesOf(SqlNode node, bool inSubqueries = true)
    {
        (HashSet<Source> named, HashSet<Source> own, HashSet<SqlNode> seen) = ([], [], [node]);
        for (var waiting = new Stack<SqlNode>(seen); waiting.Count > 0;)
        {
            SqlNode next = waiting.Pop();
            if (next is SqlColumn column)
            {
                named.Add(column.Source);
            }
            else if (next is SqlSubquery subquery)
            {
                if (!inSubqueries)
                {
                    continue;
                }

                own.UnionWith(subquery.Select.SourcesAtAnyDepth);
            }

            foreach (SqlNode part in next.Parts.Where(seen.Add))
            {
                waiting.Push(part);
            }
        }

        named.ExceptWith(own);
        return named;
    }

    // Flat, because SQLite's parser runs out of stack at about a hundred parentheses.
    private static SqlNode Logic(bool isOr, IEnumerable<SqlNode> terms)
    {
        var flat = new List<SqlNode>();
        foreach (SqlNode term in terms.Where(it => it != Truth(!isOr)))
        {
            if (term == Truth(isOr))
            {
                return term;
            }

            flat.AddRange(term is SqlLogic logic && logic.IsOr == isOr ? logic.Terms : [term]);
        }

        return flat.Count == 0 ? Truth(!isOr)
            : flat.Count == 1 && flat[0].IsCondition ? flat[0]
            : new SqlLogic(isOr, flat) { IsCondition = true };
    }
}
