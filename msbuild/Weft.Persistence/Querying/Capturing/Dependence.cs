using System.Linq.Expressions;

namespace Weft.Persistence.Querying;

/// <summary>Tells the parts of a query that are the same for all rows from those that the database must compute.</summary>
internal sealed class Dependence : ExpressionVisitor
{
    private readonly List<ParameterExpression> own = [];
    private bool isDependent;
    private bool mayHoldQueries;
    private int depth;

    /// <summary>A query is a value, since making one runs nothing. What uses a query is not, so that all is one command.</summary>
    public static bool IsValue(Expression node)
    {
        Expression? inner = node;
        while (inner is MemberExpression or UnaryExpression { NodeType: ExpressionType.Convert, Method: null })
        {
            inner = (inner as MemberExpression)?.Expression ?? (inner as UnaryExpression)?.Operand;
        }

        if (inner is null or ConstantExpression or ParameterExpression or LambdaExpression or { NodeType: ExpressionType.Extension or ExpressionType.Quote })
        {
            return inner is null or ConstantExpression;
        }

        if (Evaluator.IsSpan(node.Type))
        {
            return false;
        }

        var search = new Dependence { mayHoldQueries = IsQuery(node) };
        search.Visit(node);
        return !search.isDependent;
    }

    public override Expression? Visit(Expression? node)
    {
        if (node is null || isDependent)
        {
            return node;
        }

        isDependent = node is ParameterExpression parameter ? !own.Contains(parameter) : node.NodeType == ExpressionType.Extension || (!mayHoldQueries && IsQuery(node));
        if (!isDependent)
        {
            Depth.Check(++depth);
            base.Visit(node);
            depth--;
        }

        return node;
    }

    // The short side of a long chain answers at once.
    protected override Expression VisitBinary(BinaryExpression node)
    {
        bool isLeftLong = node.Left is BinaryExpression { Left: BinaryExpression };
        Visit(isLeftLong ? node.Right : node.Left);
        Visit(isLeftLong ? node.Left : node.Right);
        return node;
    }

    protected override Expression VisitLambda<T>(Expression<T> node)
    {
        own.AddRange(node.Parameters);
        Visit(node.Body);
        own.RemoveRange(own.Count - node.Parameters.Count, node.Parameters.Count);
        return node;
    }

    private static bool IsQuery(Expression node) => !node.Type.IsValueType && typeof(IQueryable).IsAssignableFrom(node.Type);
}
