using System.Text;
using Weft.Persistence.Sql;

namespace Weft.Persistence.Querying;

/// <summary>SQL with holes for what only a run knows: its values, and the types of the database's columns.</summary>
internal sealed class Template
{
    private readonly List<(string Before, Hole Hole)> holes = [];

    /// <summary>The whole text with named and with positional parameters, if it is the same in every run.</summary>
    private readonly string?[] texts = new string?[2];
    private StringBuilder? end = new();
    private string? finished;

    /// <summary>Whether all holes are parameters that ask the catalog nothing.</summary>
    public bool IsFixed { get; private set; } = true;

    /// <summary>Passes on the pieces of a format, and the numbers in its placeholders.</summary>
    public static void Expand(string format, Action<string> text, Action<int> argument)
    {
        int start = 0;
        for (int open = format.IndexOf('{'); open >= 0; open = format.IndexOf('{', open + 1))
        {
            (int close, int index) = (open + 1, 0);
            for (; close < format.Length && char.IsDigit(format[close]); close++)
            {
                index = (index * 10) + format[close] - '0';
            }

            if (close > open + 1)
            {
                text(format.Substring(start, open - start));
                argument(index);
                start = close + 1;
            }
        }

        text(format.Substring(start));
    }

    public Template Add(string text)
    {
        end!.Append(text);
        return this;
    }

    public Template Add(Action<SqlText, Run> fill) => Add(new Hole(fill, null, null));

    public Template Parameter(ColumnForm form, Func<Run, object?> value) =>
        Add(new Hole((sql, run) => sql.Append(sql.Bind(form, value(run))), form, value));

    public Template Add(Template other)
    {
        other.holes.ForEach(it => Add(it.Before).Add(it.Hole));
        return Add(other.end!.ToString());
    }

    /// <summary>From now on any thread can write it.</summary>
    public Template Finish()
    {
        (finished, end) = (end!.ToString(), null);
        return this;
    }

    public SqlText Write(SqlText sql, Run run)
    {
        foreach ((string before, Hole hole) in holes)
        {
            hole.Fill(sql.Append(before), run);
        }

        return sql.Append(finished!);
    }

    /// <summary>Writes a whole statement that <see cref="IsFixed"/>.</summary>
    public SqlText WriteFixed(SqlText sql, Run run)
    {
        ref string? text = ref texts[sql.IsPositional ? 1 : 0];
        if (text is null)
        {
            text = Write(sql, run).ToString();
            return sql;
        }

        foreach ((_, Hole hole) in holes)
        {
            sql.Parameters.Add(hole.Form!);
            sql.Arguments.Add(hole.Value!(run));
        }

        sql.Whole = text;
        return sql;
    }

    /// <summary>Writes a format whose one argument is this template.</summary>
    public void WriteIn(string format, SqlText sql, Run run) => Expand(format, text => sql.Append(text), _ => Write(sql, run));

    private Template Add(Hole hole)
    {
        holes.Add((end!.ToString(), hole));
        end.Clear();
        IsFixed &= hole.Form is not null;
        return this;
    }

    private sealed class Hole(Action<SqlText, Run> fill, ColumnForm? form, Func<Run, object?>? value)
    {
        public Action<SqlText, Run> Fill => fill;

        public ColumnForm? Form => form;

        public Func<Run, object?>? Value => value;
    }
}
