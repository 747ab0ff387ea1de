using System.Linq.Expressions;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Querying;

/// <summary>Dates, times and lengths of time. All are ticks here, so only the calendar is left to the database.</summary>
internal static class Dates
{
    private const long WholeDay = TimeSpan.TicksPerDay;

    private static readonly DateTime Middle = new(5000, 1, 1);

    /// <summary>Each unit's ticks, and how many of it make the next.</summary>
    private static readonly Dictionary<string, (long Ticks, long Count)> Units = new()
    {
        ["Hour"] = (TimeSpan.TicksPerHour, 24),
        ["Minute"] = (TimeSpan.TicksPerMinute, 60),
        ["Second"] = (TimeSpan.TicksPerSecond, 60),
        ["Millisecond"] = (TimeSpan.TicksPerMillisecond, 1000),
        ["Microsecond"] = (10, 1000),
    };

    public static bool IsTemporal(SqlNode node) =>
        node.Kind is ValueKind.DateTime or ValueKind.DateTimeOffset or ValueKind.Date or ValueKind.Time or ValueKind.TimeSpan;

    public static bool IsDay(NewExpression creation) => Column.KindOf(creation.Type) is ValueKind.DateTime or ValueKind.Date
        && creation.Arguments.Count == 3 && creation.Arguments.All(it => it.Type == typeof(int));

    public static SqlNode Day(NewExpression creation, Scope scope)
    {
        QueryFunctions functions = scope.Functions;
        SqlNode[] parts = [.. creation.Arguments.Select(it => By(scope.Operand(it), "-", 1, functions))];
        SqlNode month = functions.DaysAfterMonths(Nodes.Number(0), functions.Integers(By(parts[0], "*", 12, functions), "+", parts[1]));
        return By(functions.Integers(month, "+", parts[2]), "*", WholeDay, functions).As(creation.Type);
    }

    public static SqlNode Part(SqlNode ticks, string name, Type type, QueryFunctions functions)
    {
        SqlNode days = By(ticks, "/", WholeDay, functions);
        return (name switch
        {
            "Year" or "Month" or "Day" or "DayOfYear" => functions.CalendarPart(name, ticks),
            "Ticks" or "UtcTicks" or "DateTime" or "UtcDateTime" => ticks,
            "Date" => By(days, "*", WholeDay, functions),
            "TimeOfDay" => By(ticks, "%", WholeDay, functions),
            "Days" or "DayNumber" => days,
            "DayOfWeek" => By(By(days, "+", 1, functions), "%", 7, functions),
            _ when name.StartsWith("Total", StringComparison.Ordinal) && TicksOf(name.Substring("Total".Length)) is long unit =>
                functions.Doubles(functions.ToDouble(ticks.As(typeof(long))), "/", Nodes.Number(unit).As(typeof(double))),
            _ when Units.TryGetValue(name.TrimEnd('s'), out (long Ticks, long Count) unit) => By(By(ticks, "/", unit.Ticks, functions), "%", unit.Count, functions),
            _ => throw new Refusal($"SQL has nothing like {ticks.Type.Name}.{name}"),
        }).As(type);
    }

    public static SqlNode? Translate(MethodCallExpression call, Scope scope)
    {
        (QueryFunctions functions, string name) = (scope.Functions, call.Method.Name);
        SqlNode[] operands = [.. Calls.Operands(call).Select(scope.Operand)];
        if (operands.Length == 0)
        {
            return null;
        }

        SqlNode first = operands[0];
        return ((name, operands.Length) switch
        {
            ("FromDateTime", 1) => Part(first, Column.KindOf(call.Type) == ValueKind.Date ? "Date" : "TimeOfDay", call.Type, functions),
            ("FromTimeSpan" or "ToTimeSpan" or "FromTicks", 1) => first,
            ("ToUniversalTime", 1) when first.Kind == ValueKind.DateTimeOffset => first,
            ("Negate", 1) => Arithmetic.Negated(first, functions),
            ("Duration", 1) => Nodes.Call(call.Type, "abs({0})", first),
            _ when first.Kind == ValueKind.Time => null,
            ("ToDateTime" or "Add" or "AddTicks", 2) => functions.Integers(first, "+", operands[1]),
            ("Subtract", 2) => functions.Integers(first, "-", operands[1]),
            ("AddMonths", 2) => AddMonths(first, operands[1], functions),
            ("AddYears", 2) => AddMonths(first, By(operands[1], "*", 12, functions), functions),
            (_, 2) when name.StartsWith("Add", StringComparison.Ordinal) && TicksOf(name.Substring("Add".Length)) is long unit =>
                functions.Integers(first, "+", Length(operands[1], unit, functions)),
            (_, 1) when name.StartsWith("From", StringComparison.Ordinal) && TicksOf(name.Substring("From".Length)) is long unit =>
                Length(first, unit, functions),
            _ => null,
        })?.As(call.Type);
    }

    private static long? TicksOf(string units) =>
        units == "Days" ? WholeDay : Units.TryGetValue(units.TrimEnd('s'), out (long Ticks, long) unit) ? unit.Ticks : null;

    private static SqlNode By(SqlNode number, string sign, long other, QueryFunctions functions) => functions.Integers(number, sign, Nodes.Number(other));

    private static SqlNode Length(SqlNode count, long unit, QueryFunctions functions) => count switch
    {
        { Kind: ValueKind.Integer } => By(count, "*", unit, functions),

        // How a fraction is rounded depends on the runtime.
        SqlValue value => value.Then(typeof(long), it => (unit switch
        {
            WholeDay => Middle.AddDays((double)it),
            TimeSpan.TicksPerHour => Middle.AddHours((double)it),
            TimeSpan.TicksPerMinute => Middle.AddMinutes((double)it),
            TimeSpan.TicksPerSecond => Middle.AddSeconds((double)it),
            TimeSpan.TicksPerMillisecond => Middle.AddMilliseconds((double)it),
            _ => Middle.AddTicks((long)((double)it * unit)),
        } - Middle).Ticks),
        _ => functions.ToInteger(functions.Doubles(count, "*", Nodes.Number(unit).As(typeof(double)))),
    };

    private static SqlNode AddMonths(SqlNode ticks, SqlNode months, QueryFunctions functions) =>
        functions.Integers(By(functions.DaysAfterMonths(ticks, months), "*", WholeDay, functions), "+", By(ticks, "%", WholeDay, functions));
}
