using System.Linq.Expressions;
using System.Reflection;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Querying;

/// <summary>Casts, <c>is</c> and <c>as</c>.</summary>
internal static class Conversions
{
    public static Shape Translate(UnaryExpression cast, Scope scope)
    {
        if (cast.Method is MethodInfo method && !Calls.IsBuiltIn(method))
        {
            throw new Refusal($"it calls a conversion of {method.DeclaringType?.Name}");
        }

        Shape operand = scope.Translate(cast.Operand);
        if (cast.NodeType == ExpressionType.TypeAs && !cast.Type.IsAssignableFrom(cast.Operand.Type))
        {
            return Choices.Choose(Is(operand, cast.Type), To(operand, cast.Type, scope.Functions), SqlValue.Null(cast.Type), scope.Functions);
        }

        return cast.Method?.DeclaringType == typeof(Convert)
            ? Rounded(Comparisons.Single(operand), cast.Type, scope.Functions)
            : To(operand, cast.Type, scope.Functions, isChecked: cast.NodeType == ExpressionType.ConvertChecked);
    }

    public static SqlNode Is(Shape shape, Type type) => shape switch
    {
        EntityShape entity => entity.Is(type),
        ChoiceShape choice => choice.Holds(it => Is(it, type)),
        SqlValue value => new SqlValue(typeof(bool), run => type.IsInstanceOfType(value.Get(run))),
        SqlNode node => type.IsAssignableFrom(node.Type) ? Nodes.HasValue(node) : Nodes.False,
        ConvertedShape converted when type.IsAssignableFrom(converted.Type) => Nodes.HasValue(converted.Stored),
        ConstructedShape constructed => Nodes.Truth(type.IsAssignableFrom(constructed.Creation.Type)),
        _ => throw new Refusal("it is not a persistent object"),
    };

    /// <summary>As the class <see cref="Convert"/> does it.</summary>
    public static Shape Rounded(SqlNode number, Type type, QueryFunctions functions) => To(
        Column.KindOf(Nullable.GetUnderlyingType(type) ?? type) == ValueKind.Integer && Arithmetic.IsFraction(number)
            ? Mathematics.Round(functions.Computed(number), null, isToEven: true, functions)
            : number,
        type,
        functions,
        isChecked: true);

    public static Shape To(Shape shape, Type type, QueryFunctions functions, bool isChecked = false, bool isCertain = false)
    {
        type = Nullable.GetUnderlyingType(type) ?? type;
        return shape switch
        {
            SqlValue { IsNull: true } => SqlValue.Null(type),
            ConvertedShape converted when !type.IsAssignableFrom(converted.Type) =>
                converted.Type.IsEnum && Column.KindOf(type) == ValueKind.Integer && !type.IsEnum && Holds(type, converted.Type)
                    ? converted.As(type)
                    : To(converted.Value, type, functions, isChecked),
            SqlNode node when !type.IsAssignableFrom(node.Type) && type.IsValueType => Number(node, type, functions, isChecked),
            SqlNode { Kind: not null } node when type == typeof(string) && node.Type != type => Texts.Of(node, functions),
            EntityShape entity when !type.IsAssignableFrom(entity.Map.Type) =>
                entity.Map.Table.Classes.Find(it => type.IsAssignableFrom(it.Type)) is ClassMap derived ? entity.As(derived, isCertain) : entity,
            ChoiceShape choice => new ChoiceShape(
                choice.Test, To(choice.Then, type, functions, isChecked, isCertain), To(choice.Otherwise, type, functions, isChecked, isCertain)),
            _ => shape,
        };
    }

    private static SqlNode Number(SqlNode node, Type type, QueryFunctions functions, bool isChecked) => (node.Kind, Column.KindOf(type)) switch
    {
        (ValueKind.Integer or ValueKind.Char, ValueKind.Integer) when Holds(type, node.Type) => node.As(type),
        (ValueKind.Integer or ValueKind.Char, ValueKind.Integer or ValueKind.Char) =>
            (isChecked ? functions.Computed(node) : Wrapped(functions.Computed(node), type, functions)).As(type),
        (ValueKind.Integer or ValueKind.Char or ValueKind.Single or ValueKind.Double, ValueKind.Decimal) when type == typeof(decimal) || IsUnsigned(node.Type) =>
            functions.ToDecimal(functions.Computed(node)).As(type),
        (ValueKind.Decimal, ValueKind.Decimal) when node.Type != typeof(decimal) => node.As(type),
        (ValueKind.Single, ValueKind.Double) => functions.Computed(node).As(type),
        (ValueKind.Integer or ValueKind.Char or ValueKind.Decimal or ValueKind.Double, ValueKind.Single or ValueKind.Double) =>
            functions.ToDouble(functions.Computed(node)).As(type),
        (ValueKind.Decimal or ValueKind.Single or ValueKind.Double, ValueKind.Integer) when Arithmetic.IsFraction(node) =>
            functions.ToInteger(functions.Computed(node)).As(type),
        _ => throw new Refusal($"SQL cannot convert a {node.Type.Name} to a {type.Name} as .NET does"),
    };

    public static bool IsUnsigned(Type type) => Type.GetTypeCode(type) is TypeCode.Char or TypeCode.Byte or TypeCode.UInt16 or TypeCode.UInt32;

    public static int BitsOf(Type type) => Type.GetTypeCode(type) switch
    {
        TypeCode.SByte or TypeCode.Byte => 8,
        TypeCode.Char or TypeCode.Int16 or TypeCode.UInt16 => 16,
        TypeCode.Int32 or TypeCode.UInt32 => 32,
        _ => 64,
    };

    private static bool Holds(Type wide, Type narrow) => IsUnsigned(wide) == IsUnsigned(narrow)
        ? BitsOf(wide) >= BitsOf(narrow)
        : IsUnsigned(narrow) && BitsOf(wide) > BitsOf(narrow);

    /// <summary>Keeps the low bits, as an unchecked cast does.</summary>
    private static SqlNode Wrapped(SqlNode node, Type type, QueryFunctions functions)
    {
        long half = 1L << (BitsOf(type) - 1);
        SqlNode low = functions.Integers(node, "&", Nodes.Number((2 * half) - 1));
        return IsUnsigned(type) ? low : functions.Integers(functions.Integers(
            functions.Integers(low, "+", Nodes.Number(half)), "&", Nodes.Number((2 * half) - 1)), "-", Nodes.Number(half));
    }
}
