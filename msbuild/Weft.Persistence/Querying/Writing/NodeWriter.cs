using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;

namespace Weft.Persistence.Querying;

/// <summary>Writes expressions. No value gets into the text.</summary>
internal sealed class NodeWriter(QueryFunctions functions, SelectWriter selects)
{
    /// <summary>Some functions repeat their arguments, so that each level of nesting multiplies the text.</summary>
    private const int MostNodes = 200_000;

    /// <summary>To SQLite, each term of a chain is a level, and it allows a thousand.</summary>
    private const int LongestChain = 100;

    private int written;

    public Template Write(Template sql, SqlNode node)
    {
        Depth.Check();
        if (++written > MostNodes)
        {
            throw new Refusal("its SQL would be too long. Split it up");
        }

        return node switch
        {
            SqlColumn column => sql.Add(selects.NameOf(column)),
            SqlFormat format => Write(sql, format.Format, format.Arguments),
            SqlValue value => Value(sql, value),
            SqlLogic logic => Chain(sql, logic.IsOr ? " OR " : " AND ", logic.Terms),
            SqlCase => Case(sql, [.. node.Parts]),
            SqlSubquery subquery => selects.Write(sql.Add("("), subquery.Select, [("{0}", subquery.Column)], isOrdered: false).Add(")"),
            SqlPrecise precise => Write(sql, precise.Number),
            SqlFormed formed => sql.Add(Formed(Alone(formed.Operand), formed.Operand.Stored!, formed.Form)),
            SqlSearch search => sql.Add(Search(selects.NameOf(search.Column), search.Column.Stored!, search.Sign, search.Value)),
            SqlIn list => sql.Add(new ValueList(list, Array.ConvertAll(list.Operands, Alone), functions).Write),
            _ => throw new ArgumentOutOfRangeException(nameof(node)),
        };
    }

    public Template Write(Template sql, string format, params SqlNode[] arguments)
    {
        Template.Expand(format, text => sql.Add(text), index => Write(sql, arguments[index]));
        return sql;
    }

    private static Action<SqlText, Run> Formed(Template operand, Column column, Func<ColumnForm, string, string> form) =>
        (sql, run) => operand.WriteIn(form(run.Catalog.FormOf(column), "{0}"), sql, run);

    private static Action<SqlText, Run> Search(string name, Column column, string sign, Func<Run, object?> value) => (sql, run) =>
    {
        if (value(run) is object given)
        {
            sql.Append("(").Compare(column, name, sign, given).Append(")");
        }
        else
        {
            sql.Append("(1 = 0)");
        }
    };

    private Template Alone(SqlNode node) => Write(new Template(), node).Finish();

    private Template Value(Template sql, SqlValue value)
    {
        if (value.Stored is Column column)
        {
            return value.IsNull ? sql.Add("NULL")
                : column.Kind is ValueKind.Integer or ValueKind.Text ? sql.Parameter(functions.Dialect.PlainForm(column), value.Get)
                : sql.Add((text, run) => text.Parameter(column, value.Get(run)));
        }

        if (value is { IsNull: true, Kind: null })
        {
            return sql.Add("NULL");
        }

        ColumnForm form = functions.Dialect.PlainForm(Canonical.ColumnOf(value));
        return value.IsNull ? sql.Add(form.Parameter("NULL")) : sql.Parameter(form, run => Canonical.Encode(value.Get(run)));
    }

    private Template Chain(Template sql, string separator, List<SqlNode> terms)
    {
        int size = terms.Count > LongestChain ? (terms.Count / LongestChain) + 1 : 1;
        for (int first = 0; first < terms.Count; first += size)
        {
            sql.Add(first == 0 ? "(" : separator);
            _ = size == 1 ? Write(sql, terms[first]) : Chain(sql, separator, terms.GetRange(first, Math.Min(size, terms.Count - first)));
        }

        return sql.Add(")");
    }

    private Template Case(Template sql, SqlNode[] parts)
    {
        sql.Add("CASE");
        for (int index = 0; index + 1 < parts.Length; index += 2)
        {
            Write(sql, " WHEN {0} THEN {1}", parts[index], parts[index + 1]);
        }

        return Write(sql, " ELSE {0} END", parts[parts.Length - 1]);
    }
}
