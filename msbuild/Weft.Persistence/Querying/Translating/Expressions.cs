using System.Linq.Expressions;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Querying;

/// <summary>Hands each kind of expression to what translates it.</summary>
internal static class Expressions
{
    public static Shape Translate(Expression expression, Scope scope) => expression switch
    {
        ValueSlot slot => slot.Value,
        ParameterExpression parameter => scope.Find(parameter),
        Root root => root.Format is null ? new TableRows(root.Map) : new RawRows(root, scope),
        Step step => Results.Translate(step, scope),
        MemberExpression { Expression: Expression owner } access => Members.Of(scope.Translate(owner), access, scope.Functions),
        MethodCallExpression call => Step.Of(call) is Step step ? Results.Translate(step, scope) : Calls.Translate(call, scope),
        BinaryExpression binary => Binary(binary, scope),
        UnaryExpression unary => Unary(unary, scope),
        ConditionalExpression choice => Choices.Choose(
            scope.Condition(choice.Test), scope.Translate(choice.IfTrue), scope.Translate(choice.IfFalse), scope.Functions),
        TypeBinaryExpression { NodeType: ExpressionType.TypeIs } test => Conversions.Is(scope.Translate(test.Expression), test.TypeOperand),
        InvocationExpression { Expression: LambdaExpression lambda, Arguments.Count: > 0 } call =>
            scope.Apply(lambda, scope.Home, [.. call.Arguments.Select(scope.Translate)]),
        InvocationExpression => throw new Refusal("it calls a delegate"),
        NewExpression creation when Dates.IsDay(creation) => Dates.Day(creation, scope),
        NewExpression or MemberInitExpression or { NodeType: ExpressionType.NewArrayInit } =>
            new ConstructedShape(expression, [.. ConstructedShape.PartsOf(expression).Select(scope.Translate)]),
        _ => throw Unknown(expression),
    };

    public static Sequence AsSequence(Shape shape) => shape switch
    {
        Sequence rows => rows,
        ChoiceShape choice => new ChosenRows(choice),
        SqlValue => throw new Refusal("a collection in memory can only be asked for Contains, Any and All"),
        ConvertedShape => throw new Refusal("it has a converter, so the database does not know its items"),
        _ => throw new Refusal("it is not a query, a relation's list or a group"),
    };

    public static Refusal Unknown(Expression expression) => new($"SQL has nothing like {expression.NodeType} for {expression.Type.Name}");

    private static Shape Binary(BinaryExpression binary, Scope scope)
    {
        switch (binary.NodeType)
        {
            case ExpressionType.AndAlso or ExpressionType.OrElse or ExpressionType.And or ExpressionType.Or when IsTruth(binary.Type):
                SqlNode[] sides = [scope.Condition(binary.Left), scope.Condition(binary.Right)];
                bool isOr = binary.NodeType is ExpressionType.OrElse or ExpressionType.Or;
                return binary.Type != typeof(bool) ? new SqlLogic(isOr, [.. sides]) : isOr ? Nodes.Or(sides) : Nodes.And(sides);
            case ExpressionType.ExclusiveOr when IsTruth(binary.Type):
                return Nodes.Call(typeof(bool), "({0} <> {1})", scope.Operand(binary.Left), scope.Operand(binary.Right));
            case ExpressionType.Coalesce:
                Shape first = scope.Translate(binary.Left);
                first = binary.Conversion is null ? Conversions.To(first, binary.Type, scope.Functions) : scope.Apply(binary.Conversion, scope.Home, first);
                return Choices.Coalesce(first, scope.Translate(binary.Right), scope.Functions);
            case ExpressionType.Add when binary.Type == typeof(string) && binary.Method?.DeclaringType == typeof(string):
                return Texts.Concat([binary.Left, binary.Right], scope);
            default:
                return Comparisons.SignOf(binary.NodeType) is string sign ? Comparisons.Translate(binary, sign, scope) : Arithmetic.Translate(binary, scope);
        }
    }

    private static Shape Unary(UnaryExpression unary, Scope scope) => unary.NodeType switch
    {
        ExpressionType.Convert or ExpressionType.ConvertChecked or ExpressionType.TypeAs or ExpressionType.Unbox => Conversions.Translate(unary, scope),
        ExpressionType.Not when unary.Type == typeof(bool) && unary.Method is null => Nodes.Not(scope.Condition(unary.Operand)),
        ExpressionType.Not when unary.Type == typeof(bool?) && unary.Method is null => Nodes.Call(typeof(bool), "(NOT {0})", scope.Operand(unary.Operand)),
        ExpressionType.ArrayLength when scope.Translate(unary.Operand) is Shape array => array is SqlNode { Kind: ValueKind.Bytes }
            ? Nodes.Call(typeof(int), "length({0})", scope.Functions.Computed(array))
            : Aggregates.Count(AsSequence(array), scope.Functions),
        _ => Arithmetic.Translate(unary, scope),
    };

    private static bool IsTruth(Type type) => type == typeof(bool) || type == typeof(bool?);
}
