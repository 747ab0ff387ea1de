using System.Collections;
using System.Globalization;
using System.Text;
using System.Text.RegularExpressions;
using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;

namespace Weft.Persistence.Querying;

/// <summary>The objects that the user's SQL selects, in its order.</summary>
internal sealed class RawRows(Root root, Scope scope) : Sequence
{
    private static readonly Regex QuotedOrComment = new(@"'[^']*'|""[^""]*""|`[^`]*`|--[^\n]*|/\*.*?\*/", RegexOptions.Singleline);

    public static Template Write(RawSource raw, QueryFunctions functions)
    {
        Template sql = new Template().Add($"(SELECT r.*, {functions.RowPosition} AS {RawSource.Position} FROM {functions.OrderedTable.Before}");
        foreach ((string piece, SqlValue value) in raw.Pieces.Zip(raw.Values, (piece, value) => (piece, value)))
        {
            sql.Add(piece).Add((text, run) => Parameter(text, value.Get(run), (Table)raw.Table, run, functions));
        }

        // The text may end in a comment.
        return sql.Add(raw.Pieces.Last().TrimEnd().TrimEnd(';')).Add($"\n{functions.OrderedTable.After} r)");
    }

    public override SqlSelect Open()
    {
        RawSource source = Parse();
        SqlSelect select = TableRows.Of(source, root.Map);
        select.Order.Clear();
        select.Order.Add(new Ordering(new SqlColumn(source, RawSource.Position, typeof(long), isNullable: false), isIdentity: true));
        return select;
    }

    private static void Parameter(SqlText sql, object? value, Table table, Run run, QueryFunctions functions)
    {
        switch (value)
        {
            case null:
                sql.Append("NULL");
                break;
            case IPersistent:
                Table target = run.Tracker.ClassOf(value).Table;
                object?[]? key = run.KeyOf(value, target);
                sql.Each(Enumerable.Range(0, target.Key.Columns.Length), ", ", index => sql.Parameter(target.Key.Columns[index], key?[index]));
                break;
            case IEnumerable items and not (string or byte[]):
                List<object?> all = [.. items.Cast<object?>()];
                _ = all.Count > 0 ? sql.Each(all, ", ", it => Parameter(sql, it, table, run, functions)) : throw new ArgumentException(
                    "A collection in the SQL is empty, and SQL has no empty lists. Ask for that first, or use Contains in a Where.");
                break;
            default:
                var column = Column.ForValue(value.GetType());
                column.Guids = table.Columns[0].Guids;
                string marker = sql.Bind(value is Guid ? sql.Dialect.FormOf(column, run.Catalog) : sql.Dialect.PlainForm(column), value);
                sql.Append(value is decimal ? functions.DecimalComparison.Replace("{0}", marker) : marker);
                break;
        }
    }

    private RawSource Parse()
    {
        (List<string> pieces, List<SqlValue> values, var piece) = ([], [], new StringBuilder());
        foreach (string part in Regex.Matches(root.Format!, @"\{\{|\}\}|\{[^}]*\}|[^{}]+").Cast<Match>().Select(it => it.Value))
        {
            if (part is "{{" or "}}" || part[0] != '{')
            {
                piece.Append(part is "{{" or "}}" ? part.Substring(1) : part);
                continue;
            }

            if (!int.TryParse(part.Trim('{', '}'), NumberStyles.None, CultureInfo.InvariantCulture, out int index) || index >= root.Values.Length)
            {
                throw new ArgumentException($"The SQL has {part}, but a value becomes a parameter, which has no format. Leave only the value in the braces.");
            }

            values.Add(scope.Translate(root.Values[index]) as SqlValue ?? throw new ArgumentException("A value in the SQL is a query. Use it in a Where after FromSql."));
            pieces.Add(piece.ToString());
            piece.Clear();
        }

        pieces.Add(piece.ToString());
        return QuotedOrComment.Matches(string.Join("\0", pieces)).Cast<Match>().Any(it => it.Value.Contains("\0"))
            ? throw new ArgumentException("The SQL has a value within quotes or a comment, where it cannot be a parameter. Leave the quotes out, as in: name = {name}")
            : new RawSource(root.Map.Table, pieces, values);
    }
}
