using System.Diagnostics.CodeAnalysis;
using System.Linq.Expressions;
using Weft.Persistence.Sql;
using Weft.Persistence.Tracking;

namespace Weft.Persistence.Querying;

/// <summary>Runs the queries of one manager.</summary>
internal sealed class QueryProvider(Tracker tracker) : IQueryProvider
{
    public Tracker Tracker => tracker;

    public static Task<List<T>> Rows<T>(Tracker tracker, Expression query, Mode mode) => PlanOf(tracker, query, out Run run).Rows<T>(run, mode);

    public static async Task<T> Result<T>(Tracker tracker, Expression query, Mode mode)
    {
        Plan plan = PlanOf(tracker, query, out Run run);
        List<T> rows = await plan.Rows<T>(run, mode);
        return rows.Count switch
        {
            1 => rows[0],
            > 1 => throw new InvalidOperationException("Sequence contains more than one element."),
            _ when plan.Ending == "ElementAt" => throw new ArgumentOutOfRangeException(nameof(query), "The query has no row at that index."),
            _ when plan.Ending!.EndsWith("OrDefault", StringComparison.Ordinal) || (plan.Ending is "MinBy" or "MaxBy" && default(T) is null) => default!,
            _ => throw new InvalidOperationException("Sequence contains no elements."),
        };
    }

    public IQueryable<TElement> CreateQuery<TElement>(Expression expression) => new Query<TElement>(tracker, expression);

    public IQueryable CreateQuery(Expression expression) => (IQueryable)Generic(nameof(CreateQuery), Step.ElementOf(expression.Type), expression)!;

    public TResult Execute<TResult>(Expression expression) =>
        typeof(IQueryable).IsAssignableFrom(expression.Type) ? (TResult)CreateQuery(expression) : Result<TResult>(tracker, expression, Mode.Sync).Now();

    public object? Execute(Expression expression) => Generic(nameof(Execute), expression.Type, expression);

    private static Plan PlanOf(Tracker tracker, Expression query, out Run run)
    {
        var capture = new Capture(tracker, query);
        run = new Run(tracker, capture.Values);
        return PlanCache.Get(capture.Key, (capture, tracker), static it => Plan.Of(it.capture.WithSlots(), it.tracker.Database));
    }

    [UnconditionalSuppressMessage("Trimming", "IL2060", Justification = "Neither method asks anything of its type argument.")]
    private object? Generic(string name, Type type, Expression expression) => Evaluator.Unwrapping(
        method => method.Invoke(this, [expression]), typeof(QueryProvider).GetMethods().First(it => it.Name == name && it.IsGenericMethod).MakeGenericMethod(type));
}
