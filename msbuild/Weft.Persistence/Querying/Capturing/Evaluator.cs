using System.Globalization;
using System.Linq.Expressions;
using System.Reflection;
using System.Runtime.ExceptionServices;
using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Querying;

/// <summary>Computes the values in a query. Reflection does the usual ones, many times faster than an interpreter starts.</summary>
internal static class Evaluator
{
    public static bool IsSpan(Type type) => type.IsValueType && type.IsGenericType && type.Name is "Span`1" or "ReadOnlySpan`1";

    public static object? Evaluate(Expression expression) => Unwrapping(Reflected, expression);

    /// <summary>Lets the user's own exception out of a call by reflection.</summary>
    public static object? Unwrapping<TState>(Func<TState, object?> call, TState state)
    {
        try
        {
            return call(state);
        }
        catch (TargetInvocationException wrapper) when (wrapper.InnerException is Exception cause)
        {
            ExceptionDispatchInfo.Capture(cause).Throw();
            throw;
        }
    }

    public static object? Read(MemberInfo member, object? owner) => member switch
    {
        FieldInfo field => field.GetValue(Exposed(field, owner)),
        _ => ((PropertyInfo)member).GetValue(owner),
    };

    private static object? Reflected(Expression expression)
    {
        switch (expression)
        {
            case ConstantExpression constant:
                return constant.Value;
            case MemberExpression { Expression: null } access:
                return Read(access.Member, null);
            case MemberExpression access when !IsSpan(access.Expression.Type):
                object? owner = Reflected(access.Expression);
                return owner is null ? Interpreted(access.Update(Expression.Constant(null, access.Expression.Type)))
                    : Nullable.GetUnderlyingType(access.Expression.Type) is null ? Read(access.Member, owner)
                    : access.Member.Name == "Value" ? owner : true;
            case UnaryExpression { NodeType: ExpressionType.Convert, Method: null } cast:
                return Converted(cast, Reflected(cast.Operand));
            case NewExpression { Constructor: not null } creation when !creation.Arguments.Any(it => IsSpan(it.Type)):
                return creation.Constructor.Invoke([.. creation.Arguments.Select(Reflected)]);
            case MethodCallExpression call when !Calls.Operands(call).Any(it => IsSpan(it.Type)) && Nullable.GetUnderlyingType(call.Object?.Type ?? typeof(object)) is null:
                object? target = call.Object is null ? null : Reflected(call.Object);
                return target is null && call.Object is not null
                    ? Interpreted(call.Update(Expression.Constant(null, call.Object.Type), call.Arguments))
                    : call.Method.Invoke(target, [.. call.Arguments.Select(Reflected)]);
            default:
                return Interpreted(expression);
        }
    }

    private static object? Converted(UnaryExpression cast, object? value)
    {
        Type type = Nullable.GetUnderlyingType(cast.Type) ?? cast.Type;
        bool isWidened = (type == typeof(long) && value is int) || (value is Enum && Enum.GetUnderlyingType(value.GetType()) == type);
        return type.IsInstanceOfType(value) ? value
            : isWidened ? Convert.ChangeType(value, type, CultureInfo.InvariantCulture)
            : Interpreted(cast.Update(Expression.Constant(value, cast.Operand.Type)));
    }

    private static object? Interpreted(Expression expression)
    {
        var reads = new FieldReads();
        Expression body = Expression.Convert(reads.Visit(expression)!, typeof(object));
        return Expression.Lambda<Func<object?>>(body).Compile(preferInterpretation: !reads.HasSpans)();
    }

    /// <summary>A lambda names a field without the enhancer seeing it, so nothing else would load a relation there.</summary>
    private static object? Exposed(FieldInfo field, object? owner)
    {
        ObjectState? state = ObjectState.Of(owner);
        if (state?.Class.Fields.Find(it => field.Name == it.Name || field.Name == $"<{it.Name}>P") is Member member)
        {
            ObjectState.Reading(state.Target, state, member.Field);
        }

        return owner;
    }

    private sealed class FieldReads : ExpressionVisitor
    {
        /// <summary>The interpreter cannot hold one.</summary>
        public bool HasSpans { get; private set; }

        public override Expression? Visit(Expression? node)
        {
            HasSpans |= node is not null && IsSpan(node.Type);
            return base.Visit(node);
        }

        protected override Expression VisitMember(MemberExpression node)
        {
            if (node is not { Member: FieldInfo field, Expression: Expression owner } || !typeof(IPersistent).IsAssignableFrom(owner.Type))
            {
                return base.VisitMember(node);
            }

            Func<object?, object?> read = target => Exposed(field, target);
            return node.Update(Expression.Convert(Expression.Invoke(Expression.Constant(read), Visit(owner)), owner.Type));
        }
    }
}
