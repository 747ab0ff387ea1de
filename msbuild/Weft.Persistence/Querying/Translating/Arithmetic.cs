using System.Linq.Expressions;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Querying;

/// <summary>The operators on numbers, flags, dates and lengths of time. A division by zero gives null.</summary>
internal static class Arithmetic
{
    public static bool IsFraction(SqlNode node) => node.Type == typeof(decimal) || node.Kind is ValueKind.Single or ValueKind.Double;

    public static SqlNode Translate(BinaryExpression binary, Scope scope)
    {
        if (binary.Method is not null && !Calls.IsBuiltIn(binary.Method))
        {
            throw new Refusal($"it calls an operator of {binary.Method.DeclaringType?.Name}");
        }

        string sign = binary.NodeType switch
        {
            ExpressionType.Add or ExpressionType.AddChecked => "+",
            ExpressionType.Subtract or ExpressionType.SubtractChecked => "-",
            ExpressionType.Multiply or ExpressionType.MultiplyChecked => "*",
            ExpressionType.Divide => "/",
            ExpressionType.Modulo => "%",
            ExpressionType.And => "&",
            ExpressionType.Or => "|",
            ExpressionType.ExclusiveOr => "^",
            ExpressionType.Power => "power",
            _ => throw Expressions.Unknown(binary),
        };
        return Compute(scope.Operand(binary.Left), sign, scope.Operand(binary.Right), scope.Functions).As(binary.Type);
    }

    public static SqlNode Translate(UnaryExpression unary, Scope scope)
    {
        SqlNode operand = scope.Operand(unary.Operand);
        return (unary.NodeType switch
        {
            ExpressionType.UnaryPlus => operand,
            ExpressionType.Negate or ExpressionType.NegateChecked => Negated(operand, scope.Functions),
            ExpressionType.Not or ExpressionType.OnesComplement when operand.Kind == ValueKind.Integer => scope.Functions.Integers(
                Nodes.Number(Conversions.IsUnsigned(operand.Type) ? (1L << Conversions.BitsOf(operand.Type)) - 1 : -1), "-", operand),
            _ => throw Expressions.Unknown(unary),
        }).As(unary.Type);
    }

    public static SqlNode Negated(SqlNode operand, QueryFunctions functions) => IsFraction(operand)
        ? Compute(Literal(0, operand, functions), "-", operand, functions)
        : functions.Integers(Nodes.Number(0), "-", operand).As(operand.Type);

    /// <summary>A whole number of the same type as another node.</summary>
    public static SqlNode Literal(long value, SqlNode like, QueryFunctions functions) =>
        (like.Kind == ValueKind.Decimal ? functions.ToDecimal(Nodes.Number(value)) : Nodes.Number(value)).As(like.Type);

    public static SqlNode Compute(SqlNode left, string sign, SqlNode right, QueryFunctions functions) => (left.Kind, sign) switch
    {
        (ValueKind.Integer, not "power") when right.Kind == ValueKind.Integer => functions.Integers(left, sign, right),
        (ValueKind.Decimal, "+" or "-" or "*") => functions.Decimals(left, sign, right),
        (ValueKind.Decimal, "/") when left.Type == typeof(decimal) => functions.Decimals(left, sign, right),
        (ValueKind.Single or ValueKind.Double, "+" or "-" or "*" or "/") when IsFraction(right) => functions.Doubles(left, sign, right),
        (ValueKind.Double, "power") => Nodes.Call(left.Type, "power({0}, {1})", functions.Numeric(left), functions.Numeric(right)).WithNulls(true),
        (ValueKind.DateTime or ValueKind.DateTimeOffset or ValueKind.TimeSpan, "+" or "-") => functions.Integers(left, sign, right),
        _ => throw new Refusal($"SQL has no {sign} for a {left.Type.Name} and a {right.Type.Name}"),
    };
}
