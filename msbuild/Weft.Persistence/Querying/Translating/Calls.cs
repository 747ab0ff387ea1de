using System.Linq.Expressions;
using System.Reflection;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Querying;

/// <summary>Finds the SQL for a method that is no query operator.</summary>
internal static class Calls
{
    public const string HelperClass = "QueryHelper";

    public static bool IsBuiltIn(MethodInfo method) => method.DeclaringType?.Namespace is "System" or "Microsoft.VisualBasic.CompilerServices";

    /// <summary>The object, if there is one, and the arguments.</summary>
    public static IEnumerable<Expression> Operands(MethodCallExpression call) => call.Object is null ? call.Arguments : call.Arguments.Prepend(call.Object);

    public static Shape Translate(MethodCallExpression call, Scope scope)
    {
        Type owner = call.Method.DeclaringType!;
        if (call is { Method: { IsStatic: true, DeclaringType.Name: HelperClass }, Arguments.Count: 1 })
        {
            return Members.Of(scope.Translate(call.Arguments[0]), call.Method, call.Type, scope.Functions);
        }

        Shape? shape = owner == typeof(string) ? Texts.Translate(call, scope) : null;
        shape ??= OfAnyType(call, scope);
        if (shape is null && IsBuiltIn(call.Method))
        {
            shape = Column.KindOf(owner) is ValueKind.DateTime or ValueKind.DateTimeOffset or ValueKind.Date or ValueKind.Time or ValueKind.TimeSpan
                ? Dates.Translate(call, scope)
                : call is { Object: null, Arguments.Count: > 0 } && (owner.IsValueType || owner.Name is "Math" or "MathF") ? Mathematics.Translate(call, scope) : null;
        }

        return shape ?? throw new Refusal($"it calls {owner.Name}.{call.Method.Name}");
    }

    private static Shape? OfAnyType(MethodCallExpression call, Scope scope)
    {
        (QueryFunctions functions, Expression[] operands) = (scope.Functions, [.. Operands(call)]);
        bool isBuiltIn = IsBuiltIn(call.Method);
        switch (call.Method.Name, operands.Length)
        {
            case ("Equals" or "ReferenceEquals", 2) when isBuiltIn || Members.IsGenerated(call.Method):
                return Comparisons.Equal(Operand(0), Operand(1), functions);
            case ("CompareString", 3) when isBuiltIn:
                return Texts.VisualBasicOrder(call, scope);
            case ("CompareTo" or "Compare", 2) when isBuiltIn:
                (SqlNode left, SqlNode right) = (Comparisons.Single(Operand(0)), Comparisons.Single(Operand(1)));
                return Comparisons.ThreeWay(left, right, sign => Comparisons.Compare(left, sign, right, functions), () => Comparisons.Equal(left, right, functions));
            case ("GetValueOrDefault", 1 or 2) when isBuiltIn:
                return Choices.Coalesce(Operand(0), operands.Length > 1 ? Operand(1) : SqlValue.Default(call.Type), functions);
            case ("HasFlag", 2) when isBuiltIn:
                SqlNode flag = scope.Operand(operands[1]);
                return Nodes.Test("({0} = {1})", Arithmetic.Compute(scope.Operand(operands[0]), "&", flag, functions), flag);
            case ("ToString", 1) when isBuiltIn:
                SqlNode text = Texts.Of(Comparisons.Single(Operand(0)), functions);
                return Nullable.GetUnderlyingType(operands[0].Type) is null ? text : Nodes.Coalesce(text, SqlValue.Of(""));
            case ("op_Implicit" or "AsSpan", 1) when isBuiltIn && Evaluator.IsSpan(call.Type):
            case ("GetObjectValue", 1) when call.Method.DeclaringType == typeof(System.Runtime.CompilerServices.RuntimeHelpers):
                return Operand(0);
            case (_, 1) when call.Method.DeclaringType == typeof(Convert) && call.Type.IsValueType:
                return Conversions.Rounded(Comparisons.Single(Operand(0)), call.Type, functions);
            default:
                return null;
        }

        Shape Operand(int index) => scope.Translate(operands[index]);
    }
}
