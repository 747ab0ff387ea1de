using System.Text;
using Weft.Persistence.Sql;

namespace Weft.Persistence.Querying;

/// <summary>SQL with holes for what only a run knows: its values, and the types of the database's columns.</summary>
internal sealed class Template
{
    private readonly List<(string Before, Action<SqlText, Run> Fill)> holes = [];
    private StringBuilder? end = new();
    private string? finished;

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

    public Template Add(Action<SqlText, Run> fill)
    {
        holes.Add((end!.ToString(), fill));
        end.Clear();
        return this;
    }

    public Template Add(Template other)
    {
        other.holes.ForEach(hole => Add(hole.Before).Add(hole.Fill));
        return Add(other.end!.ToString());
    }

    /// <summary>From now on it does not change, and any thread can write it.</summary>
    public Template Finish()
    {
        (finished, end) = (end!.ToString(), null);
        return this;
    }

    public SqlText Write(SqlText sql, Run run)
    {
        foreach ((string before, Action<SqlText, Run> fill) in holes)
        {
            fill(sql.Append(before), run);
        }

        return sql.Append(finished!);
    }

    /// <summary>Writes a format whose one argument is this template.</summary>
    public void WriteIn(string format, SqlText sql, Run run) => Expand(format, text => sql.Append(text), _ => Write(sql, run));
}
