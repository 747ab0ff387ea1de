using System.Globalization;
using System.Linq.Expressions;
using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;
using Weft.Persistence.Tracking;

namespace Weft.Persistence.Querying;

/// <summary>
/// Writes a lambda as SQL that is true exactly where the lambda is. Elsewhere it may be false or NULL, so a negation
/// is IS NOT TRUE, and null behaves as in C#.
/// </summary>
internal sealed class ConditionWriter(Tracker tracker, Operands operands, SqlText sql)
{
    public void Write(Expression condition)
    {
        sql.Append("(");
        switch (condition)
        {
            case Expression when operands.IsValue(condition):
                Constant((bool)Operands.Evaluate(condition)!);
                break;
            case BinaryExpression { NodeType: ExpressionType.AndAlso or ExpressionType.OrElse } logic:
                Logic(logic);
                break;
            case UnaryExpression { NodeType: ExpressionType.Not } not:
                Write(not.Operand);
                sql.Append(" IS NOT TRUE");
                break;
            case BinaryExpression { NodeType: ExpressionType.NotEqual } unequal:
                sql.Append("(");
                Comparison(unequal);
                sql.Append(") IS NOT TRUE");
                break;
            case BinaryExpression comparison:
                Comparison(comparison);
                break;
            case MethodCallExpression call when call.Method.DeclaringType == typeof(string):
                TextSearch(call);
                break;
            case MemberExpression { Member.Name: "HasValue", Expression: Expression it } when Operands.IsNullable(it.Type):
                sql.Append("NOT (");
                IsNull(it);
                sql.Append(")");
                break;
            default:
                Column flag = operands.ScalarColumn(condition);
                sql.Equal(flag, true);
                break;
        }

        sql.Append(")");
    }

    private void Constant(bool value) => sql.Append(value ? "1 = 1" : "1 = 0");

    private void Logic(BinaryExpression logic)
    {
        bool isOr = logic.NodeType == ExpressionType.OrElse;
        if (!operands.IsValue(logic.Left))
        {
            // SQLite's parser runs out of stack at about a hundred parentheses.
            if (logic.Left.NodeType == logic.NodeType)
            {
                Logic((BinaryExpression)logic.Left);
            }
            else
            {
                Write(logic.Left);
            }

            sql.Append(isOr ? " OR " : " AND ");
        }
        else if ((bool)Operands.Evaluate(logic.Left)! == isOr)
        {
            // As in `filter == null || c.Name == filter.Name`, the right side may not be fit to evaluate.
            Constant(isOr);
            return;
        }

        Write(logic.Right);
    }

    private void Comparison(BinaryExpression comparison)
    {
        if (comparison is { NodeType: ExpressionType.Equal or ExpressionType.NotEqual, Right: ConstantExpression { Value: 0 } }
            && comparison.Left is MethodCallExpression { Method.Name: "CompareString", Arguments.Count: 3 } call
            && call.Arguments[2] is ConstantExpression { Value: false })
        {
            VisualBasicEquality(call.Arguments[0], call.Arguments[1]);
            return;
        }

        bool isSwapped = operands.IsValue(comparison.Left);
        (Expression member, Expression other) = isSwapped ? (comparison.Right, comparison.Left) : (comparison.Left, comparison.Right);
        string sign = comparison.NodeType switch
        {
            ExpressionType.Equal or ExpressionType.NotEqual => " = ",
            ExpressionType.LessThan => isSwapped ? " > " : " < ",
            ExpressionType.LessThanOrEqual => isSwapped ? " >= " : " <= ",
            ExpressionType.GreaterThan => isSwapped ? " < " : " > ",
            ExpressionType.GreaterThanOrEqual => isSwapped ? " <= " : " >= ",
            _ => throw operands.Unsupported(comparison, "it is not a comparison"),
        };
        bool isEquality = sign == " = ";
        if (!operands.IsValue(other))
        {
            sql.Normalized(ColumnOf(member)).Append(isEquality ? sql.Dialect.Same : sign).Normalized(ColumnOf(other));
            ExcludeNaN(ColumnOf(member));
            ExcludeNaN(ColumnOf(other));
        }
        else if (Operands.Evaluate(other) is not object value)
        {
            if (isEquality)
            {
                IsNull(member);
            }
            else
            {
                Constant(false);
            }
        }
        else if (operands.MemberOf(member) is Reference reference)
        {
            // No row refers to an object that has none.
            ObjectState? target = tracker.StateOf(value);
            sql.Equal(reference.Column, target?.Class.Table == reference.Target.Table ? target.Key.Value : null);
        }
        else
        {
            CompareWithValue(operands.ScalarColumn(member), sign, value);
        }
    }

    // To Visual Basic, Nothing is an empty text.
    private void VisualBasicEquality(Expression left, Expression right)
    {
        if (new[] { left, right }.Any(it => operands.IsValue(it) && Operands.Evaluate(it) is string { Length: > 0 }))
        {
            Comparison(Expression.Equal(left, right));
            return;
        }

        sql.Append("COALESCE(");
        TextOperand(left);
        sql.Append(", '') = COALESCE(");
        TextOperand(right);
        sql.Append(", '')");
    }

    private void CompareWithValue(Column column, string sign, object value)
    {
        if (value is double.NaN or float.NaN)
        {
            Constant(false);
            return;
        }

        // C# widens a char to an int.
        sql.Compare(column, sign, column.Kind == ValueKind.Char ? Convert.ToChar(value, CultureInfo.InvariantCulture) : value);
        if (sign.Contains(">"))
        {
            ExcludeNaN(column);
        }
    }

    // To both databases, NaN is the largest number and equal to itself.
    private void ExcludeNaN(Column column)
    {
        if (column.Kind is ValueKind.Single or ValueKind.Double)
        {
            sql.Append(" AND NOT (CAST(").Column(column).Append(" AS text)").Append(sql.Dialect.Same).Append("'NaN')");
        }
    }

    private Column ColumnOf(Expression expression) =>
        operands.MemberOf(expression) is Reference reference ? reference.Column : operands.ScalarColumn(expression);

    private void IsNull(Expression expression)
    {
        IEnumerable<Column> columns = operands.MemberOf(expression) switch
        {
            EmbeddedMember { Presence: Column presence } => [presence],
            EmbeddedMember embedded => operands.Table.Columns.GetRange(embedded.First, embedded.Count),
            _ => [ColumnOf(expression)],
        };
        sql.Each(columns, " AND ", column => sql.Column(column).Append(" IS NULL"));
    }

    // Unlike LIKE, a position has no wildcards, and minds letter case in both databases.
    private void TextSearch(MethodCallExpression call)
    {
        if (call.Object is null || call.Method.Name is not (nameof(string.StartsWith) or nameof(string.Contains)))
        {
            throw operands.Unsupported(call, $"it calls {call.Method.Name}");
        }

        if (call.Arguments.Skip(1).Any(it => !operands.IsValue(it) || Operands.Evaluate(it) is not StringComparison.Ordinal))
        {
            throw operands.Unsupported(call, "only the ordinal comparison of text is the same everywhere");
        }

        sql.Append(sql.Dialect.Position + "(");
        TextOperand(call.Object);
        sql.Append(", ");
        TextOperand(call.Arguments[0]);
        sql.Append(call.Method.Name == nameof(string.StartsWith) ? ") = 1" : ") > 0");
    }

    private void TextOperand(Expression expression)
    {
        if (operands.IsValue(expression))
        {
            sql.Parameter(Column.AnyText, Operands.Evaluate(expression)?.ToString());
        }
        else
        {
            sql.Append("CAST(").Column(operands.ScalarColumn(expression)).Append(" AS text)");
        }
    }
}
