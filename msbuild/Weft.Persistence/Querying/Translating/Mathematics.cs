using System.Linq.Expressions;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Querying;

/// <summary>The methods of <see cref="Math"/>, and those of the same names that the number types have.</summary>
internal static class Mathematics
{
    public static SqlNode? Translate(MethodCallExpression call, Scope scope)
    {
        QueryFunctions functions = scope.Functions;
        SqlNode number = scope.Operand(call.Arguments[0]);
        if (number.Kind is not (ValueKind.Integer or ValueKind.Decimal or ValueKind.Single or ValueKind.Double))
        {
            return null;
        }

        SqlNode zero = Arithmetic.Literal(0, number, functions);
        return (call.Method.Name, call.Arguments.Count) switch
        {
            ("Abs", 1) => Nodes.Call(call.Type, "abs({0})", functions.Numeric(number)),
            ("Sign", 1) => Nodes.Case(Is("<", zero), Nodes.Number(-1), Nodes.Case(Is(">", zero), Nodes.Number(1), Nodes.When(Is("=", zero), Nodes.Number(0)))).As(call.Type),
            ("Floor", 1) => functions.Floor(number),
            ("Ceiling", 1) => functions.Ceiling(number),
            ("Truncate", 1) => Nodes.Case(Is("<", zero), functions.Ceiling(number), functions.Floor(number)),
            ("Round", _) => Round(call, number, scope),
            ("Min" or "Max", 2) when scope.Operand(call.Arguments[1]) is SqlNode other =>
                Nodes.Case(Nodes.Or(Nodes.IsNull(number), Is(call.Method.Name == "Min" ? "<" : ">", other)), number, other),
            ("Pow", 2) => Arithmetic.Compute(number, "power", scope.Operand(call.Arguments[1]), functions),
            ("Sqrt", 1) => Nodes.Call(call.Type, "sqrt({0})", Nodes.When(Is(">=", zero), number)),
            _ => null,
        };

        SqlNode Is(string sign, SqlNode other) => Comparisons.Compare(number, sign, other, functions);
    }

    /// <summary>The databases differ in where a half goes, so they only round what is none.</summary>
    public static SqlNode Round(SqlNode number, SqlValue? digits, bool isToEven, QueryFunctions functions)
    {
        bool isDecimal = number.Kind == ValueKind.Decimal;
        SqlNode scaled = functions.Numeric(digits is null ? number : Arithmetic.Compute(number, "*", Power(1), functions));
        string half = isToEven ? "2 * round({0} / 2.0)" : "round({0} + CASE WHEN {0} < 0 THEN -0.25 ELSE 0.25 END)";
        SqlNode whole = functions.Whole(Nodes.Call(number.Type, $"CASE WHEN abs({{0}} - round({{0}})) = 0.5 THEN {half} ELSE round({{0}}) END", scaled));
        return digits is null ? whole : Arithmetic.Compute(whole, isDecimal ? "*" : "/", Power(isDecimal ? -1 : 1), functions).As(number.Type);

        SqlNode Power(int sign) => isDecimal
            ? digits!.Then(typeof(decimal), it => sign < 0 ? new decimal(1, 0, 0, false, checked((byte)(int)it)) : (decimal)Math.Pow(10, (int)it))
            : digits!.Then(typeof(double), it => Math.Pow(10, (int)it));
    }

    private static SqlNode Round(MethodCallExpression call, SqlNode number, Scope scope)
    {
        SqlValue[] options = [.. call.Arguments.Skip(1).Select(it =>
            scope.Translate(it) as SqlValue ?? throw new Refusal("the digits and the mode of rounding must be the same for all rows"))];
        object mode = Array.Find(options, it => it.Type == typeof(MidpointRounding))?.Known ?? MidpointRounding.ToEven;
        return mode is MidpointRounding.ToEven or MidpointRounding.AwayFromZero
            ? Round(number, Array.Find(options, it => it.Type == typeof(int)), mode is MidpointRounding.ToEven, scope.Functions)
            : throw new Refusal($"it rounds {mode}. Use Floor, Ceiling or Truncate");
    }
}
