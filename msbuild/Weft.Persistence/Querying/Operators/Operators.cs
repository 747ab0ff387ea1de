using System.Globalization;
using System.Linq.Expressions;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Querying;

/// <summary>The operators that make a sequence of a sequence.</summary>
internal static class Operators
{
    /// <summary>The limit of a first row, which is written into the SQL.</summary>
    public static readonly Func<Run, long> One = _ => 1;

    public static bool ChangesNothing(Step step) =>
        step.Name is "AsEnumerable" or "AsQueryable" or "AsQuery" or "AsReadOnly" or "ToList" or "ToArray" && step.Arguments.Length == 0;

    public static SqlSelect Apply(Sequence source, Step step, Scope scope)
    {
        QueryFunctions functions = scope.Functions;
        return (step.Name, step.Arguments.Length) switch
        {
            _ when ChangesNothing(step) => source.Open(),
            ("Where" or "FindAll", 1) => Where(source.Open(), step.Lambda(0), scope),
            ("Select" or "ConvertAll", 1) => Shaped(source.Open(), select => scope.Apply(step.Lambda(0), select)),
            ("Cast", 0) => Shaped(source.Open(), select => Conversions.To(select.Shape, step.ElementType, functions)),
            ("OfType", 0) => Shaped(
                Where(source.Open(), select => Conversions.Is(select.Shape, step.ElementType), functions),
                select => Conversions.To(select.Shape, step.ElementType, functions, isCertain: true)),
            ("Skip", 1) => Skip(source.Open(), Count(step.Arguments[0], scope), functions),
            ("Take", 1) => Take(source.Open(), Count(step.Arguments[0], scope), functions),
            ("Reverse", 0) => Sorting.Reverse(source.Open(), functions),
            _ when Sorting.Sorts(step) => Sorting.Apply(source.Open(), step, scope),
            ("Distinct" or "ToHashSet", 0) => Grouping.Distinct(source.Open(), functions),
            ("GroupBy", _) => Grouping.GroupBy(source, step, scope),
            ("SelectMany", _) => Joins.SelectMany(source, step, scope),
            ("Join" or "LeftJoin" or "GroupJoin", 4) => Joins.Join(source, step, scope),
            ("DefaultIfEmpty", 0 or 1) => Joins.DefaultIfEmpty(source, step, scope),
            ("Concat", 1) => Sets.Concat(source, scope.Rows(step.Arguments[0]), functions),
            ("Union", 1) => Grouping.Distinct(Sets.Concat(source, scope.Rows(step.Arguments[0]), functions), functions),
            ("Intersect" or "Except", 1) => Grouping.Distinct(
                Where(source.Open(), select => Membership.Test(scope.Translate(step.Arguments[0]), select.Shape, step.Name == "Intersect", functions), functions),
                functions),
            ("Include" or "ThenInclude", 1) => Shaped(source.Open(), select => Includes.Add(select.Shape, step)),
            _ => throw Unknown(step),
        };
    }

    public static Refusal Unknown(Step step) => new($"SQL has nothing like this {step.Name}");

    public static SqlSelect Where(SqlSelect select, LambdaExpression condition, Scope scope) => Where(select, it => scope.Test(condition, it), scope.Functions);

    public static SqlSelect Where(SqlSelect select, Func<SqlSelect, SqlNode> condition, QueryFunctions functions)
    {
        select = Nesting.Unpaged(select, functions);
        select.Conditions.Add(condition(select));
        return select;
    }

    public static SqlSelect Skip(SqlSelect select, Func<Run, long> count, QueryFunctions functions)
    {
        select = Nesting.Pageable(select, functions);
        (Func<Run, long>? offset, Func<Run, long>? limit) = (select.Offset, select.Limit);
        select.Offset = offset is null ? count : run => offset(run) + count(run);
        select.Limit = limit is null ? null : run => Math.Max(0, limit(run) - count(run));
        return select;
    }

    public static SqlSelect Take(SqlSelect select, Func<Run, long> count, QueryFunctions functions)
    {
        select = Nesting.Pageable(select, functions);
        Func<Run, long>? limit = select.Limit;
        select.Limit = limit is null ? count : run => Math.Min(limit(run), count(run));
        return select;
    }

    public static Func<Run, long> Count(Expression count, Scope scope) => scope.Translate(count) is SqlValue { Kind: ValueKind.Integer } value
        ? run => Math.Max(0, Convert.ToInt64(value.Get(run), CultureInfo.InvariantCulture))
        : throw new Refusal("the count must be a number that is the same for all rows");

    private static SqlSelect Shaped(SqlSelect select, Func<SqlSelect, Shape> shape)
    {
        select.Shape = shape(select);
        return select;
    }
}
