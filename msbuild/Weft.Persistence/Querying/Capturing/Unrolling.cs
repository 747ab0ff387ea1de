using System.Linq.Expressions;

namespace Weft.Persistence.Querying;

/// <summary>Turns <c>Any</c> and <c>All</c> of a collection in memory into <c>Contains</c>, or else into a condition for each item.</summary>
internal sealed class Unrolling(ParameterExpression parameter, Expression item) : ExpressionVisitor
{
    private const int MostItems = 1000;

    private int depth;

    public static Expression Unroll(Step step, LambdaExpression test, List<object?> items)
    {
        bool isAny = step.Name is "Any" or "Exists";
        ParameterExpression parameter = test.Parameters[0];
        if (test.Body is BinaryExpression comparison && comparison.NodeType == (isAny ? ExpressionType.Equal : ExpressionType.NotEqual)
            && (comparison.Left == parameter ? comparison.Right : comparison.Right == parameter ? comparison.Left : null) is Expression other
            && new Unrolling(parameter, Expression.Default(parameter.Type)).Visit(other) == other && !Dependence.IsValue(other))
        {
            var contains = new Step("Contains", Expression.Constant(items), typeof(bool), other);
            return isAny ? contains : Expression.Not(contains);
        }

        return items.Count <= MostItems
            ? Joined(0, items.Count)
            : throw new Refusal($"it would need a condition for each of {items.Count} items, and the limit is {MostItems}. Contains has none").Of(test);

        Expression Joined(int first, int count) => count switch
        {
            0 => Expression.Constant(!isAny),
            1 => new Unrolling(parameter, Expression.Constant(items[first], parameter.Type)).Visit(test.Body)!,
            _ => Expression.MakeBinary(
                isAny ? ExpressionType.OrElse : ExpressionType.AndAlso, Joined(first, count / 2), Joined(first + (count / 2), count - (count / 2))),
        };
    }

    public override Expression? Visit(Expression? node)
    {
        Depth.Check(++depth);
        Expression? visited = node == parameter ? item : base.Visit(node);
        depth--;
        return visited;
    }
}
