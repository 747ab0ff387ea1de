using System.Globalization;
using System.Linq.Expressions;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Querying;

/// <summary>Equality and order as C# has them: null equals null, NaN equals nothing, and text is equal letter for letter.</summary>
internal static class Comparisons
{
    public static string? SignOf(ExpressionType type) => type switch
    {
        ExpressionType.Equal or ExpressionType.NotEqual => "=",
        ExpressionType.LessThan => "<",
        ExpressionType.LessThanOrEqual => "<=",
        ExpressionType.GreaterThan => ">",
        ExpressionType.GreaterThanOrEqual => ">=",
        _ => null,
    };

    public static SqlNode Translate(BinaryExpression binary, string sign, Scope scope)
    {
        (Shape left, Shape right) = (scope.Translate(binary.Left), scope.Translate(binary.Right));
        bool isMemberwise = Members.IsGenerated(binary.Method) || left is SqlValue { IsNull: true } || right is SqlValue { IsNull: true };
        if (!isMemberwise && (left is EmbeddedShape or ConstructedShape || right is EmbeddedShape or ConstructedShape))
        {
            throw new Refusal("the operator is not that of a record. Compare the members");
        }

        SqlNode test = (left, right) switch
        {
            (SqlThreeWay order, SqlValue { Known: 0 }) => order.Test(sign),
            (SqlValue { Known: 0 }, SqlThreeWay order) => order.Test(Mirrored(sign)),
            _ => sign == "=" ? Equal(left, right, scope.Functions) : Compare(Single(left), sign, Single(right), scope.Functions),
        };
        test = binary.NodeType == ExpressionType.NotEqual ? Nodes.Not(test) : test;

        // In Visual Basic, a comparison with Nothing is Nothing.
        return binary.IsLiftedToNull ? Nodes.When(Nodes.Not(Nodes.Or(IsNull(left), IsNull(right))), Nodes.Decided(test)) : test;
    }

    public static SqlNode Single(Shape shape) => shape as SqlNode ?? (shape as ConvertedShape)?.Value ?? throw new Refusal("it is not a single value");

    public static SqlNode? AsSingle(Shape shape) => shape is SqlNode or ConvertedShape { HasValueInSql: true } ? Single(shape) : null;

    public static SqlNode IsNull(Shape shape) => shape switch
    {
        SqlValue { IsNull: false, IsNullable: true } value => new SqlValue(typeof(bool), run => value.Get(run) is null),
        SqlNode node => Nodes.IsNull(node),
        EntityShape entity => entity.IsNull,
        ConvertedShape converted => Nodes.IsNull(converted.Stored),
        EmbeddedShape { IsOptional: true } embedded =>
            Nodes.And(embedded.Cells.Take(embedded.Member.Presence is null ? embedded.Cells.Length : 1).Select(Nodes.IsNull)),
        ChoiceShape choice => choice.Holds(IsNull),
        _ => Nodes.False,
    };

    /// <summary>In a join, a key that is null matches nothing, though its parts may be.</summary>
    public static SqlNode Equal(Shape left, Shape right, QueryFunctions functions, bool nullMatches = true)
    {
        switch (left, right)
        {
            case (_, SqlValue { IsNull: true }):
                return nullMatches ? IsNull(left) : Nodes.False;
            case (SqlValue { IsNull: true }, _) or (SqlValue, not SqlValue) or (not ChoiceShape, ChoiceShape):
                return Equal(right, left, functions, nullMatches);
            case (ChoiceShape choice, _):
                return choice.Holds(it => Equal(it, right, functions, nullMatches));
            case (ConstructedShape one, ConstructedShape other) when one.IsBuiltLike(other):
                return AllEqual(one.Parts, other.Parts, functions);
            case (ConstructedShape { Creation: NewExpression creation } one, SqlValue value) when Members.HoldersOf(creation) is var members && !members.Contains(null):
                return AllEqual(one.Parts, members.Select((it, index) => Members.Of(value, it!, creation.Arguments[index].Type, functions)), functions);
            case (EmbeddedShape one, EmbeddedShape other) when one.Member == other.Member || AreStoredAlike(one, other):
                return Nodes.Or(BothNull(), Nodes.And(
                    Nodes.Not(IsNull(one)), Nodes.Not(IsNull(other)), AllEqual(Fields(one), Fields(other), functions)));
            case (EmbeddedShape one, SqlValue value):
                return AllEqual(one.Cells, one.Cells.Select((cell, index) => CellOf(one, value, cell.Type, index)), functions);
            case (EntityShape one, EntityShape other):
                return Nodes.Or(one.Map.Table == other.Map.Table ? EntityShape.SameKey(one.Key, other.Key) : Nodes.False, BothNull());
            case (EntityShape one, SqlValue value):
                return Nodes.Or(Nodes.And(one.Key.Select((part, index) => HasKey(one, part, index, value))), BothNull());
            case (ConvertedShape one, SqlValue value):
                return one.Holds(value, nullMatches);
            case (ConvertedShape one, ConvertedShape other) when one.IsLike(other):
                return Equal(one.Stored, other.Stored, functions, nullMatches);
            case (ConvertedShape, _) or (_, ConvertedShape):
                return Equal(Single(left), Single(right), functions, nullMatches);
            case (SqlValue { Kind: null } one, SqlValue other):
                return new SqlValue(typeof(bool), run => Equals(one.Get(run), other.Get(run)));
            case (SqlNode one, SqlNode other):
                return Nodes.Or(Compare(one, "=", other, functions), BothNull());
            default:
                throw new Refusal("the two sides are not single values, objects or records of one type");
        }

        SqlNode BothNull() => nullMatches ? Nodes.And(IsNull(left), IsNull(right)) : Nodes.False;
    }

    /// <summary>Not true where either side is null.</summary>
    public static SqlNode Compare(SqlNode left, string sign, SqlNode right, QueryFunctions functions)
    {
        if (left is SqlValue { IsNull: true } || right is SqlValue { IsNull: true })
        {
            return Nodes.False;
        }

        if (left is SqlValue && right is not SqlValue)
        {
            return Compare(right, Mirrored(sign), left, functions);
        }

        SqlNode? indexed = Indexed(left, sign, right);
        if (indexed is not null && left.Kind is not (ValueKind.Text or ValueKind.Single or ValueKind.Double))
        {
            return indexed;
        }

        if (left.Kind == ValueKind.Text && right.Kind == ValueKind.Text)
        {
            return functions.TextEquality is not string exact ? indexed ?? Plain(left, sign, right, functions) : Nodes.And(
                indexed ?? Nodes.True,
                Nodes.Test("({0} = {1})", Nodes.Call(left.Type, exact, functions.Computed(left)), Nodes.Call(left.Type, exact, functions.Computed(right))));
        }

        // To the databases, NaN is the largest number and equal to itself.
        SqlNode larger = sign.Contains("<") ? right : left;
        bool mayBeNaN = larger is not SqlValue && larger.Kind is ValueKind.Single or ValueKind.Double;
        return Nodes.And(indexed ?? Plain(left, sign, right, functions), mayBeNaN ? functions.IsNumber(larger) : Nodes.True);
    }

    /// <summary>As <c>CompareTo</c>, to which null is the least value.</summary>
    public static SqlNode ThreeWay(SqlNode left, SqlNode right, Func<string, SqlNode> compare, Func<SqlNode> equal) =>
        new SqlThreeWay(sign => sign switch
        {
            "=" => equal(),
            "<" => Nodes.Or(compare(sign), Nodes.And(IsNull(left), Nodes.Not(IsNull(right)))),
            ">" => Nodes.Or(compare(sign), Nodes.And(IsNull(right), Nodes.Not(IsNull(left)))),
            _ => Nodes.Or(compare(sign), IsNull(sign == "<=" ? left : right)),
        }).WithNulls(false);

    /// <summary>The value as the column's own type; null if the column can hold nothing like it.</summary>
    public static object? ValueFor(Column column, object? value) => value switch
    {
        null or double.NaN or float.NaN => null,
        not char when column.Type == typeof(char) =>
            Convert.ToInt64(value, CultureInfo.InvariantCulture) is long code and >= 0 and <= char.MaxValue ? (char)code : null,
        _ => value,
    };

    private static string Mirrored(string sign) => sign.Contains("<") ? sign.Replace('<', '>') : sign.Replace('>', '<');

    private static IEnumerable<Shape> Fields(EmbeddedShape embedded) => embedded.Cells.Skip(embedded.Member.Presence is null ? 0 : 1);

    private static bool AreStoredAlike(EmbeddedShape one, EmbeddedShape other) =>
        one.Cells.Select(it => it.Type).SequenceEqual(other.Cells.Select(it => it.Type)) && one.Cells.Concat(other.Cells).All(it => it.Stored?.Converter is null);

    private static SqlNode AllEqual(IEnumerable<Shape> left, IEnumerable<Shape> right, QueryFunctions functions) =>
        Nodes.And(left.Zip(right, (one, other) => Equal(one, other, functions)));

    private static SqlNode CellOf(EmbeddedShape embedded, SqlValue value, Type type, int index) => value.Then(type, it =>
    {
        var row = new object?[embedded.Table.Columns.Count];
        embedded.Member.Flatten(it, row);
        return row[embedded.Member.First + index];
    }).WithNulls(true);

    // No row is, or refers to, an object that has none.
    private static SqlNode HasKey(EntityShape entity, SqlNode part, int index, SqlValue value) =>
        Nodes.Test("({0} = {1})", part, new SqlValue(part.Type, run => run.KeyOf(value.Get(run), entity.Map.Table)?[index], true) { Stored = part.Stored });

    /// <summary>The comparison that an index can serve, if there is one.</summary>
    private static SqlNode? Indexed(SqlNode left, string sign, SqlNode right)
    {
        if (left.Stored is not Column column)
        {
            return null;
        }

        if (right is not SqlValue value)
        {
            return sign == "=" && Keys.AreAlike(column, right.Stored) && Keys.IsPlain(column) ? Nodes.Test("({0} = {1})", left, right) : null;
        }

        bool fits = value.Type == left.Type || (value.Kind == ValueKind.Integer && left.Kind == ValueKind.Integer);
        if (!fits || column.Kind == ValueKind.Boolean || (sign != "=" && column.Kind is ValueKind.Char or ValueKind.Guid))
        {
            return null;
        }

        return Keys.IsPlain(column) ? Nodes.Test($"({{0}} {sign} {{1}})", left, value.InFormOf(column))
            : left is SqlColumn cell ? new SqlSearch(cell, $" {sign} ", run => ValueFor(column, value.Get(run))) { IsCondition = true }
            : null;
    }

    private static SqlNode Plain(SqlNode left, string sign, SqlNode right, QueryFunctions functions)
    {
        (left, right) = (functions.Computed(left), functions.Computed(right));
        if (left.Kind != right.Kind)
        {
            throw new Refusal($"it compares a {left.Type.Name} with a {right.Type.Name}");
        }

        return left is SqlTicks one && right is SqlTicks other
            ? Nodes.Test($"({{0}} {sign} {{1}})", one.Native, other.Native)
            : Nodes.Test($"({{0}} {sign} {{1}})", functions.Comparable(left), functions.Comparable(right));
    }
}
