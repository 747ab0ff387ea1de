using System.Linq.Expressions;
using System.Reflection;
using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Querying;

/// <summary>Sorts the parts of one lambda into stored members and values.</summary>
internal sealed class Operands : ExpressionVisitor
{
    private const string HelperClass = "QueryHelper";
    private const int DeepestLambda = 400;

    private readonly ClassMap map;
    private readonly LambdaExpression lambda;
    private readonly HashSet<Expression> dependent = [];
    private bool foundParameter;
    private int depth;

    public Operands(ClassMap map, LambdaExpression lambda)
    {
        (this.map, this.lambda) = (map, lambda);
        Visit(lambda.Body);
    }

    public Table Table => map.Table;

    public static object? Evaluate(Expression expression) => expression switch
    {
        ConstantExpression constant => constant.Value,
        MemberExpression { Member: FieldInfo field, Expression: ConstantExpression { Value: object closure and not IPersistent } } =>
            field.GetValue(closure),
        _ => Expression.Lambda<Func<object?>>(Expression.Convert(new FieldReads().Visit(expression), typeof(object))).Compile(true)(),
    };

    /// <summary>Whether the expression is the same for all rows.</summary>
    public bool IsValue(Expression expression) => !dependent.Contains(expression);

    public Column ScalarColumn(Expression expression) =>
        MemberOf(expression) is ScalarMember scalar ? scalar.Column : throw Unsupported(expression, "it is not a single value");

    public Member MemberOf(Expression expression) => expression switch
    {
        UnaryExpression { NodeType: ExpressionType.Convert or ExpressionType.ConvertChecked } cast =>
            Widens(cast.Operand.Type, cast.Type)
                ? MemberOf(cast.Operand)
                : throw Unsupported(expression, "the conversion can change the value"),
        MemberExpression { Member.Name: "Value", Expression: Expression inner } when IsNullable(inner.Type) => MemberOf(inner),
        MemberExpression { Expression: Expression inner } access when !IsValue(inner) =>
            Named(inner, access.Member, expression),
        MethodCallExpression { Method: { IsStatic: true, DeclaringType.Name: HelperClass }, Arguments.Count: 1 } call =>
            Named(call.Arguments[0], call.Method, expression),
        _ => throw Unsupported(expression, "it is not a stored member"),
    };

    public static bool IsNullable(Type type) => Nullable.GetUnderlyingType(type) is not null;

    public NotSupportedException Unsupported(Expression part, string reason) => new(
        $"'{part}' in '{lambda}' cannot be run in the database: {reason}. A query can compare stored members " +
        "with values, null and each other, combine that with &&, || and !, and call StartsWith and Contains on " +
        "text. Do anything else with the list that ToList returns.");

    public override Expression? Visit(Expression? node)
    {
        if (++depth > DeepestLambda)
        {
            throw new NotSupportedException($"The condition is nested more than {DeepestLambda} levels deep. Split it up.");
        }

        bool foundEarlier = foundParameter;
        foundParameter = node == lambda.Parameters[0];
        base.Visit(node);
        if (foundParameter)
        {
            dependent.Add(node!);
        }

        foundParameter |= foundEarlier;
        depth--;
        return node;
    }

    private static bool Widens(Type from, Type to)
    {
        (from, to) = (Nullable.GetUnderlyingType(from) ?? from, Nullable.GetUnderlyingType(to) ?? to);
        (TypeCode narrow, TypeCode wide) = (Type.GetTypeCode(from), Type.GetTypeCode(to));
        bool isInteger = narrow is >= TypeCode.Char and <= TypeCode.UInt64;
        bool losesSign = IsSigned(narrow) && !IsSigned(wide) && wide <= TypeCode.UInt64;
        return to.IsAssignableFrom(from)
            || (narrow, wide) is (TypeCode.Single, TypeCode.Double)
            || (isInteger && wide >= narrow && wide <= TypeCode.Decimal && !losesSign);

        static bool IsSigned(TypeCode code) => code is TypeCode.SByte or TypeCode.Int16 or TypeCode.Int32 or TypeCode.Int64;
    }

    private Member Named(Expression owner, MemberInfo named, Expression whole)
    {
        while (owner is UnaryExpression { NodeType: ExpressionType.Convert } cast && cast.Type.IsAssignableFrom(cast.Operand.Type))
        {
            owner = cast.Operand;
        }

        IEnumerable<Member> members = owner == lambda.Parameters[0] ? map.Fields : MemberOf(owner) switch
        {
            EmbeddedMember embedded => embedded.Members,
            ScalarMember => [],
            _ => throw Unsupported(whole, "a query does not follow relations"),
        };
        return members.LastOrDefault(member => named is PropertyInfo ? member.IsReturnedBy(named.Name) : member.Name == named.Name)
            ?? throw Unsupported(whole, $"{named.Name} is not a stored member, nor a property that only returns one");
    }

    /// <summary>A lambda names a field without the enhancer seeing it, so nothing else would load a relation there.</summary>
    private sealed class FieldReads : ExpressionVisitor
    {
        protected override Expression VisitMember(MemberExpression node)
        {
            if (node is not { Member: FieldInfo field, Expression: Expression owner } || !typeof(IPersistent).IsAssignableFrom(owner.Type))
            {
                return base.VisitMember(node);
            }

            Func<object?, object?> read = target =>
            {
                ObjectState? state = ObjectState.Of(target);
                if (state?.Class.Fields.Find(it => field.Name == it.Name || field.Name == $"<{it.Name}>P") is Member member)
                {
                    ObjectState.Reading(state.Target, state, member.Field);
                }

                return target;
            };
            return node.Update(Expression.Convert(Expression.Invoke(Expression.Constant(read), Visit(owner)), owner.Type));
        }
    }
}
