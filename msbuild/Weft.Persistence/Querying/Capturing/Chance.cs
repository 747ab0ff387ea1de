using System.Linq.Expressions;
using System.Security.Cryptography;

namespace Weft.Persistence.Querying;

/// <summary>Finds the calls that are meant to give each row another value, which a parameter cannot.</summary>
internal sealed class Chance : ExpressionVisitor
{
    public static void Refuse(Expression value)
    {
        if (value is not (ConstantExpression or MemberExpression { Expression: ConstantExpression }))
        {
            new Chance().Visit(value);
        }
    }

    protected override Expression VisitMethodCall(MethodCallExpression node)
    {
        Type owner = node.Method.DeclaringType!;
        bool isRandom = typeof(Random).IsAssignableFrom(owner) || owner == typeof(RandomNumberGenerator)
            || (owner == typeof(Guid) && node.Method.Name is nameof(Guid.NewGuid) or "CreateVersion7");
        return isRandom
            ? throw new Refusal("it would be computed once for all rows. For a random order, use FromSql with the database's own function").Of(node)
            : base.VisitMethodCall(node);
    }
}
