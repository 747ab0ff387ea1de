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
        // The usual nodes need no search.
        Expression? inner = node;
        for (bool isInBinary = false; inner is not null;)
        {
            switch (inner.NodeType)
            {
                case ExpressionType.Parameter or ExpressionType.Extension:
                case ExpressionType.Lambda or ExpressionType.Quote when !isInBinary:
                    return false;
                case ExpressionType.Constant when !isInBinary:
                    return true;
                case ExpressionType.MemberAccess:
                    inner = ((MemberExpression)inner).Expression;
                    break;
                case ExpressionType.Convert when ((UnaryExpression)inner).Method is null:
                    inner = ((UnaryExpression)inner).Operand;
                    break;
                default:
                    (inner, isInBinary) = (isInBinary ? null : (inner as BinaryExpression)?.Left, true);
                    break;
            }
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
