using Weft.Persistence.Mapping;

namespace Weft.Persistence.Sql;

/// <summary>How one column holds its values: the SQL that selects, sets and compares them, and their conversions.</summary>
internal abstract class ColumnForm(Column column)
{
    public Column Column => column;

    /// <summary>The expression that selects the column as something that <see cref="Decode"/> reads.</summary>
    public abstract string Selected(string name);

    public abstract string Parameter(string marker);

    /// <summary>The expression by which the column sorts, and compares with a value.</summary>
    public virtual string Compared(string name) => name;

    /// <summary>The expression by which it compares with another column, which may have another form. No index serves it.</summary>
    public virtual string Normalized(string name) => Compared(name);

    public virtual object Encode(object value) => Values.ToDatabase(column, value);

    public object? Decode(object value)
    {
        try
        {
            return value is DBNull ? null : Convert(value);
        }
        catch (Exception cause) when (cause is FormatException or OverflowException or InvalidCastException or ArgumentException)
        {
            throw new PersistenceException(
                $"The value '{value}' in {column.Describe()} is not a {column.Type}, as {column.Purpose} is. " +
                "Correct the row, or the type of the member.",
                cause);
        }
    }

    /// <summary>Writes a comparison of the column with a value.</summary>
    public virtual void Compare(SqlText sql, string sign, object value)
    {
        // C# widens a number to the type of the other side.
        bool isAlike = Column.KindOf(value.GetType()) == column.Kind;
        ColumnForm form = sql.Dialect.PlainForm(isAlike ? column : Column.ForValue(value.GetType()));
        sql.Compared(column).Append(sign).Append(form.Compared(sql.Bind(form, value)));
    }

    protected virtual object Convert(object value) => Values.FromDatabase(column, value);

    /// <summary>Compares with a value that rows may hold in several ways, of which these are the first and the last in order.</summary>
    protected void CompareWithRange(SqlText sql, string sign, Column text, string first, string last)
    {
        sql.Compared(column);
        if (sign == " = " && first != last)
        {
            sql.Append(" BETWEEN ").Parameter(text, first).Append(" AND ").Parameter(text, last);
        }
        else
        {
            sql.Append(sign).Parameter(text, sign is " < " or " >= " ? first : last);
        }
    }
}
