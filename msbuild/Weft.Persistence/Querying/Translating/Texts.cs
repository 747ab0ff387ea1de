using System.Globalization;
using System.Linq.Expressions;
using System.Text.RegularExpressions;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Querying;

/// <summary>The methods of <see cref="string"/>. They search by position, which unlike LIKE has no wildcards and minds letter case.</summary>
internal static class Texts
{
    private static readonly SqlNode Empty = Nodes.Call(typeof(string), "''");
    private static readonly SqlValue WhiteSpace = SqlValue.Of(new string([.. Enumerable.Range(0, 0x3001).Select(it => (char)it).Where(char.IsWhiteSpace)]));

    public static Shape? Translate(MethodCallExpression call, Scope scope)
    {
        (QueryFunctions functions, string name) = (scope.Functions, call.Method.Name);
        List<Expression> operands = [.. Calls.Operands(call)];
        object? option = operands.Count > 1 && operands.Last().Type == typeof(StringComparison) ? Option(operands, scope) : null;
        bool ignoresCase = option is StringComparison.OrdinalIgnoreCase;
        switch (name, operands.Count)
        {
            case ("Concat", _):
                return Concat(Spread(operands), scope);
            case ("Format", _) when scope.Translate(operands[0]) is SqlValue { Known: string format }:
                return Format(format, [.. Spread(operands.GetRange(1, operands.Count - 1))], scope);
            case ("Equals", 2):
                return ignoresCase ? Comparisons.Equal(Text(0), Text(1), functions) : Comparisons.Equal(Given(0), Given(1), functions);
            case ("Compare" or "CompareTo" or "CompareOrdinal", 2):
                return Order(ignoresCase ? Text(0) : Given(0), ignoresCase ? Text(1) : Given(1), option is not null || name == "CompareOrdinal", functions);
            case ("IsNullOrEmpty", 1):
                return IsEmpty(Text(0), functions);
            case ("IsNullOrWhiteSpace", 1):
                return IsEmpty(functions.Trim(Text(0), WhiteSpace, start: true, end: false), functions);
            case ("Contains", 2):
                return Contains(Text(0), Text(1), functions);
            case ("StartsWith", 2):
                return Nodes.Test("({0} = 1)", functions.Position(Text(0), Text(1)));
            case ("EndsWith", 2):
                return Comparisons.Compare(functions.Last(Text(0), functions.Length(Text(1))), "=", Text(1), functions);
            case ("IndexOf", 2):
                return Nodes.Call(typeof(int), "({0} - 1)", functions.Position(Text(0), Text(1)));
            case ("Substring", 2 or 3):
                return functions.Substring(Text(0), scope.Operand(operands[1]), operands.Count > 2 ? scope.Operand(operands[2]) : null);
            case ("get_Chars", 2):
                return functions.CodeOf(functions.Substring(Text(0), scope.Operand(operands[1]), Nodes.Number(1)));
            case ("Replace", 3) when !ignoresCase:
                return Nodes.Call(typeof(string), "replace({0}, {1}, {2})", Text(0), Text(1), Nodes.Coalesce(Text(2), Empty));
            case ("ToUpper" or "ToUpperInvariant", 1):
                return Nodes.Call(typeof(string), "upper({0})", Text(0));
            case ("ToLower" or "ToLowerInvariant", 1):
                return Nodes.Call(typeof(string), "lower({0})", Text(0));
            case ("Trim" or "TrimStart" or "TrimEnd", 1 or 2):
                return functions.Trim(Text(0), operands.Count == 1 ? WhiteSpace : Characters(Given(1)), name != "TrimEnd", name != "TrimStart");
            default:
                return null;
        }

        SqlNode Given(int index) => Comparisons.Single(scope.Translate(operands[index]));

        SqlNode Text(int index)
        {
            SqlNode text = Given(index) is { Kind: ValueKind.Text or ValueKind.Char } given ? Of(given, functions) : throw new Refusal($"this form of {name} has no SQL");
            return ignoresCase ? Nodes.Call(typeof(string), "upper({0})", text) : text;
        }
    }

    public static SqlNode Contains(SqlNode text, SqlNode part, QueryFunctions functions) => Nodes.Test("({0} > 0)", functions.Position(text, part));

    /// <summary>To Visual Basic, Nothing is an empty text.</summary>
    public static SqlNode VisualBasicOrder(MethodCallExpression call, Scope scope)
    {
        QueryFunctions functions = scope.Functions;
        if (scope.Translate(call.Arguments[2]) is not SqlValue { Known: false })
        {
            throw new Refusal("Option Compare Text depends on the culture");
        }

        (SqlNode left, SqlNode right) = (Comparisons.Single(scope.Translate(call.Arguments[0])), Comparisons.Single(scope.Translate(call.Arguments[1])));
        return new SqlThreeWay(sign => sign == "="
            ? Nodes.Or(Comparisons.Compare(left, sign, right, functions), Nodes.And(IsEmpty(left, functions), IsEmpty(right, functions)))
            : Nodes.Test($"({{0}} {sign} {{1}})", Filled(left), Filled(right)));

        SqlNode Filled(SqlNode text) => functions.Ordinal(Nodes.Coalesce(functions.Computed(text), Empty));
    }

    public static SqlNode Concat(IEnumerable<Expression> parts, Scope scope) => Joined(parts.Select(it => Comparisons.Single(scope.Translate(it))), scope.Functions);

    /// <summary>What <c>ToString</c> gives, where that does not depend on the culture.</summary>
    public static SqlNode Of(SqlNode node, QueryFunctions functions)
    {
        if (node is SqlValue value)
        {
            return value.Kind == ValueKind.Text ? value : value.Then(typeof(string), it => it.ToString());
        }

        SqlNode operand = functions.Computed(node);
        return operand.Kind switch
        {
            ValueKind.Text => operand,
            ValueKind.Char => functions.TextOfChar(operand),
            ValueKind.Guid => functions.TextOfGuid(operand),
            ValueKind.Boolean => Nodes.Call(typeof(string), "CASE WHEN {0} THEN 'True' WHEN NOT {0} THEN 'False' END", operand),
            ValueKind.Integer when !operand.Type.IsEnum => functions.TextOfNumber(operand),
            ValueKind.Integer when !operand.Type.IsDefined(typeof(FlagsAttribute), inherit: false) => Enum.GetValues(operand.Type).Cast<object>().Distinct()
                .Aggregate(functions.TextOfNumber(operand), (others, it) => Nodes.Case(
                    Nodes.Test("({0} = {1})", operand, Nodes.Number(Convert.ToInt64(it, CultureInfo.InvariantCulture))), SqlValue.Of(it.ToString()), others)),
            _ => throw new Refusal($"SQL cannot format a {operand.Type.Name} as .NET does"),
        };
    }

    private static object Option(List<Expression> operands, Scope scope)
    {
        object? option = (scope.Translate(operands.Last()) as SqlValue)?.Known;
        operands.RemoveAt(operands.Count - 1);
        return option is StringComparison.Ordinal or StringComparison.OrdinalIgnoreCase
            ? option
            : throw new Refusal("only the ordinal comparisons of text are the same everywhere. Use Ordinal or OrdinalIgnoreCase");
    }

    private static IEnumerable<Expression> Spread(List<Expression> operands) =>
        operands.Count == 1 && operands[0] is NewArrayExpression { NodeType: ExpressionType.NewArrayInit } array ? array.Expressions
        : operands.Count == 1 && operands[0].Type != typeof(string) && operands[0].Type != typeof(object) ? throw new Refusal("it joins a sequence")
        : operands;

    private static SqlNode IsEmpty(SqlNode text, QueryFunctions functions) => text is SqlValue { IsNullable: false } value && value.IsGiven
        ? Nodes.Truth(value.Known is "")
        : Nodes.Or(Nodes.IsNull(text), Nodes.Test("({0} = 0)", functions.Length(functions.Computed(text))));

    private static SqlNode Order(SqlNode left, SqlNode right, bool isOrdinal, QueryFunctions functions)
    {
        return Comparisons.ThreeWay(
            left, right, sign => Nodes.Test($"({{0}} {sign} {{1}})", Sorted(left), Sorted(right)), () => Comparisons.Equal(left, right, functions));

        // As OrderBy sorts, or a page that starts after a name would miss rows.
        SqlNode Sorted(SqlNode text) => isOrdinal ? functions.Ordinal(functions.Computed(text)) : text is SqlValue ? text : functions.Sortable(text);
    }

    private static SqlValue Characters(SqlNode given) => given is SqlValue { IsNull: false } value
        ? value.Then(typeof(string), it => it is char[] all ? all.Length == 0 ? WhiteSpace.Known : new string(all) : it.ToString())
        : throw new Refusal("the characters to trim must be the same for all rows");

    private static SqlNode Joined(IEnumerable<SqlNode> parts, QueryFunctions functions) =>
        functions.Concat([.. parts.Select(it => Nodes.Coalesce(Of(it, functions), Empty)).DefaultIfEmpty(Empty)]);

    private static SqlNode Format(string format, Expression[] arguments, Scope scope) => Joined(
        Regex.Matches(format, @"\{\{|\}\}|\{[^}]*\}?|[^{}]+").Cast<Match>().Select(match => match.Value switch
        {
            "{{" or "}}" => SqlValue.Of(match.Value.Substring(1)),
            string text when text[0] != '{' => SqlValue.Of(text),
            string hole when int.TryParse(hole.Trim('{', '}'), NumberStyles.None, CultureInfo.InvariantCulture, out int index) && index < arguments.Length =>
                Comparisons.Single(scope.Translate(arguments[index])),
            string hole => throw new Refusal($"SQL has no formats such as {hole}"),
        }),
        scope.Functions);
}
