using System.Globalization;
using System.Text;
using Weft.Persistence.Sql;

namespace Weft.Persistence.Querying;

/// <summary>Writes an IN for the values that a run has. Many are one parameter of JSON, so that there can be any number.</summary>
internal sealed class ValueList(SqlIn list, Template[] operands, QueryFunctions functions)
{
    private const int MostParameters = 64;

    public void Write(SqlText sql, Run run)
    {
        ColumnForm[] forms = Array.ConvertAll(list.Operands, it => run.Catalog.FormOf(it.Stored ?? Canonical.ColumnOf(it)));
        List<object?[]?> all = [.. list.Rows(run)];
        List<object?[]> rows = [.. all.OfType<object?[]>()];
        sql.Append("(");
        if (rows.Count == 0)
        {
            sql.Append("1 = 0");
        }
        else if (rows.Count <= MostParameters && forms.Length == 1)
        {
            operands[0].WriteIn(list.Format, sql, run);
            sql.Append(" IN (").Each(rows, ", ", row => sql.Append(list.Format.Replace("{0}", sql.Bind(forms[0], row[0])))).Append(")");
        }
        else
        {
            WriteJson(sql, run, forms, rows.ConvertAll(row => row.Select((value, index) => forms[index].Encode(value!)).ToArray()));
        }

        foreach (Template operand in all.Count > rows.Count ? operands : [])
        {
            operand.Write(sql.Append(" OR "), run).Append(" IS NULL");
        }

        sql.Append(")");
    }

    private static void Append(StringBuilder json, object value)
    {
        if (value is long or double)
        {
            json.Append(value switch
            {
                double real when double.IsInfinity(real) => real > 0 ? "9e999" : "-9e999",
                _ => ((IFormattable)value).ToString(value is double ? "G17" : null, CultureInfo.InvariantCulture),
            });
            return;
        }

        json.Append('"');
        foreach (char letter in value is byte[] bytes ? BitConverter.ToString(bytes).Replace("-", "") : (string)value)
        {
            _ = letter is < ' ' or '"' or '\\' ? json.Append(@"\u").Append(((int)letter).ToString("x4", CultureInfo.InvariantCulture)) : json.Append(letter);
        }

        json.Append('"');
    }

    private void WriteJson(SqlText sql, Run run, ColumnForm[] forms, List<object[]> rows)
    {
        var json = new StringBuilder("[");
        foreach (object[] row in rows)
        {
            for (int index = 0; index < row.Length; index++)
            {
                Append(json.Append(index == 0 ? '[' : ','), row[index]);
            }

            json.Append("],");
        }

        json[json.Length - 1] = ']';
        bool IsBytes(int index) => rows[0][index] is byte[];
        IEnumerable<int> places = Enumerable.Range(0, forms.Length);
        sql.Append("(").Each(places, ", ", index => operands[index].WriteIn(IsBytes(index) ? functions.JsonBytes : list.Format, sql, run))
            .Append(") IN (SELECT ")
            .Each(places, ", ", index => sql.Append(list.Format.Replace("{0}", forms[index].Parameter(functions.JsonCell(index, IsBytes(index))))));
        functions.JsonRows(sql.Append(" FROM "), json.ToString(), rows);
        sql.Append(")");
    }
}
