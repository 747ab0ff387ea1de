using System.Linq.Expressions;
using Weft.Persistence.Querying;
using Weft.Persistence.Sql;

namespace Weft.Persistence;

// These are members, so that no other library's extension methods of the same names can take their place.
public partial class Query<T>
{
    /// <summary>Runs the query.</summary>
    public async Task<List<T>> ToListAsync(CancellationToken cancellationToken = default) =>
        await QueryProvider.Rows<T>(tracker, expression, Mode.Async(cancellationToken));

    /// <summary>Runs the query for an array.</summary>
    public Task<T[]> ToArrayAsync(CancellationToken cancellationToken = default) =>
        Collected(rows => rows.ToArray(), cancellationToken);

    /// <summary>Runs the query for a set.</summary>
    public Task<HashSet<T>> ToHashSetAsync(CancellationToken cancellationToken = default) =>
        Collected(rows => new HashSet<T>(rows), cancellationToken);

    /// <summary>Runs the query, and gives each result under its key.</summary>
    public Task<Dictionary<TKey, T>> ToDictionaryAsync<TKey>(Func<T, TKey> keySelector, CancellationToken cancellationToken = default)
        where TKey : notnull => Collected(rows => rows.ToDictionary(keySelector), cancellationToken);

    /// <summary>Runs the query, and gives a value of each result under its key.</summary>
    public Task<Dictionary<TKey, TValue>> ToDictionaryAsync<TKey, TValue>(Func<T, TKey> keySelector, Func<T, TValue> elementSelector, CancellationToken cancellationToken = default)
        where TKey : notnull => Collected(rows => rows.ToDictionary(keySelector, elementSelector), cancellationToken);

    /// <summary>The first result. There must be one.</summary>
    public Task<T> FirstAsync(CancellationToken cancellationToken = default) =>
        Result<T>("First", cancellationToken);

    /// <summary>The first result that meets a condition. There must be one.</summary>
    public Task<T> FirstAsync(Expression<Func<T, bool>> predicate, CancellationToken cancellationToken = default) =>
        Result<T>("First", predicate, cancellationToken);

    /// <summary>The first result, or null or zero.</summary>
    public Task<T?> FirstOrDefaultAsync(CancellationToken cancellationToken = default) =>
        Result<T?>("FirstOrDefault", cancellationToken);

    /// <summary>The first result that meets a condition, or null or zero.</summary>
    public Task<T?> FirstOrDefaultAsync(Expression<Func<T, bool>> predicate, CancellationToken cancellationToken = default) =>
        Result<T?>("FirstOrDefault", predicate, cancellationToken);

    /// <summary>The only result. There must be exactly one.</summary>
    public Task<T> SingleAsync(CancellationToken cancellationToken = default) =>
        Result<T>("Single", cancellationToken);

    /// <summary>The only result that meets a condition. There must be exactly one.</summary>
    public Task<T> SingleAsync(Expression<Func<T, bool>> predicate, CancellationToken cancellationToken = default) =>
        Result<T>("Single", predicate, cancellationToken);

    /// <summary>The only result, or null or zero. There must not be several.</summary>
    public Task<T?> SingleOrDefaultAsync(CancellationToken cancellationToken = default) =>
        Result<T?>("SingleOrDefault", cancellationToken);

    /// <summary>The only result that meets a condition, or null or zero. There must not be several.</summary>
    public Task<T?> SingleOrDefaultAsync(Expression<Func<T, bool>> predicate, CancellationToken cancellationToken = default) =>
        Result<T?>("SingleOrDefault", predicate, cancellationToken);

    /// <summary>The last result. There must be one.</summary>
    public Task<T> LastAsync(CancellationToken cancellationToken = default) =>
        Result<T>("Last", cancellationToken);

    /// <summary>The last result that meets a condition. There must be one.</summary>
    public Task<T> LastAsync(Expression<Func<T, bool>> predicate, CancellationToken cancellationToken = default) =>
        Result<T>("Last", predicate, cancellationToken);

    /// <summary>The last result, or null or zero.</summary>
    public Task<T?> LastOrDefaultAsync(CancellationToken cancellationToken = default) =>
        Result<T?>("LastOrDefault", cancellationToken);

    /// <summary>The last result that meets a condition, or null or zero.</summary>
    public Task<T?> LastOrDefaultAsync(Expression<Func<T, bool>> predicate, CancellationToken cancellationToken = default) =>
        Result<T?>("LastOrDefault", predicate, cancellationToken);

    /// <summary>Whether there is a result.</summary>
    public Task<bool> AnyAsync(CancellationToken cancellationToken = default) =>
        Result<bool>("Any", cancellationToken);

    /// <summary>Whether there is a result that meets a condition.</summary>
    public Task<bool> AnyAsync(Expression<Func<T, bool>> predicate, CancellationToken cancellationToken = default) =>
        Result<bool>("Any", predicate, cancellationToken);

    /// <summary>Counts each result.</summary>
    public Task<int> CountAsync(CancellationToken cancellationToken = default) =>
        Result<int>("Count", cancellationToken);

    /// <summary>Counts each result that meets a condition.</summary>
    public Task<int> CountAsync(Expression<Func<T, bool>> predicate, CancellationToken cancellationToken = default) =>
        Result<int>("Count", predicate, cancellationToken);

    /// <summary>Counts each result, in 64 bits.</summary>
    public Task<long> LongCountAsync(CancellationToken cancellationToken = default) =>
        Result<long>("LongCount", cancellationToken);

    /// <summary>Counts each result that meets a condition, in 64 bits.</summary>
    public Task<long> LongCountAsync(Expression<Func<T, bool>> predicate, CancellationToken cancellationToken = default) =>
        Result<long>("LongCount", predicate, cancellationToken);

    /// <summary>Whether all results meet a condition.</summary>
    public Task<bool> AllAsync(Expression<Func<T, bool>> predicate, CancellationToken cancellationToken = default) =>
        Result<bool>("All", predicate, cancellationToken);

    /// <summary>Whether the item is among the results.</summary>
    public Task<bool> ContainsAsync(T item, CancellationToken cancellationToken = default) =>
        Result<bool>("Contains", Expression.Constant(item, typeof(T)), cancellationToken);

    /// <summary>The least of the results.</summary>
    public Task<T> MinAsync(CancellationToken cancellationToken = default) =>
        Result<T>("Min", cancellationToken);

    /// <summary>The least of a value of each result.</summary>
    public Task<TResult> MinAsync<TResult>(Expression<Func<T, TResult>> selector, CancellationToken cancellationToken = default) =>
        Result<TResult>("Min", selector, cancellationToken);

    /// <summary>The greatest of the results.</summary>
    public Task<T> MaxAsync(CancellationToken cancellationToken = default) =>
        Result<T>("Max", cancellationToken);

    /// <summary>The greatest of a value of each result.</summary>
    public Task<TResult> MaxAsync<TResult>(Expression<Func<T, TResult>> selector, CancellationToken cancellationToken = default) =>
        Result<TResult>("Max", selector, cancellationToken);

    /// <summary>The sum of the results.</summary>
    public Task<T> SumAsync(CancellationToken cancellationToken = default) =>
        Result<T>("Sum", cancellationToken);

    /// <summary>The sum of a value of each result.</summary>
    public Task<TResult> SumAsync<TResult>(Expression<Func<T, TResult>> selector, CancellationToken cancellationToken = default) =>
        Result<TResult>("Sum", selector, cancellationToken);

    /// <summary>The average of a number of each result.</summary>
    public Task<double> AverageAsync(Expression<Func<T, int>> selector, CancellationToken cancellationToken = default) =>
        Result<double>("Average", selector, cancellationToken);

    /// <summary>The average of a number of each result.</summary>
    public Task<double?> AverageAsync(Expression<Func<T, int?>> selector, CancellationToken cancellationToken = default) =>
        Result<double?>("Average", selector, cancellationToken);

    /// <summary>The average of a number of each result.</summary>
    public Task<double> AverageAsync(Expression<Func<T, long>> selector, CancellationToken cancellationToken = default) =>
        Result<double>("Average", selector, cancellationToken);

    /// <summary>The average of a number of each result.</summary>
    public Task<double?> AverageAsync(Expression<Func<T, long?>> selector, CancellationToken cancellationToken = default) =>
        Result<double?>("Average", selector, cancellationToken);

    /// <summary>The average of a number of each result.</summary>
    public Task<float> AverageAsync(Expression<Func<T, float>> selector, CancellationToken cancellationToken = default) =>
        Result<float>("Average", selector, cancellationToken);

    /// <summary>The average of a number of each result.</summary>
    public Task<float?> AverageAsync(Expression<Func<T, float?>> selector, CancellationToken cancellationToken = default) =>
        Result<float?>("Average", selector, cancellationToken);

    /// <summary>The average of a number of each result.</summary>
    public Task<double> AverageAsync(Expression<Func<T, double>> selector, CancellationToken cancellationToken = default) =>
        Result<double>("Average", selector, cancellationToken);

    /// <summary>The average of a number of each result.</summary>
    public Task<double?> AverageAsync(Expression<Func<T, double?>> selector, CancellationToken cancellationToken = default) =>
        Result<double?>("Average", selector, cancellationToken);

    /// <summary>The average of a number of each result.</summary>
    public Task<decimal> AverageAsync(Expression<Func<T, decimal>> selector, CancellationToken cancellationToken = default) =>
        Result<decimal>("Average", selector, cancellationToken);

    /// <summary>The average of a number of each result.</summary>
    public Task<decimal?> AverageAsync(Expression<Func<T, decimal?>> selector, CancellationToken cancellationToken = default) =>
        Result<decimal?>("Average", selector, cancellationToken);

    private Task<TResult> Result<TResult>(string name, CancellationToken token) => QueryProvider.Result<TResult>(tracker, Then<TResult>(name), Mode.Async(token));

    private Task<TResult> Result<TResult>(string name, Expression argument, CancellationToken token) =>
        QueryProvider.Result<TResult>(tracker, Then<TResult>(name, argument ?? throw new ArgumentNullException(nameof(argument))), Mode.Async(token));

    private async Task<TResult> Collected<TResult>(Func<List<T>, TResult> collect, CancellationToken token) => collect(await ToListAsync(token));
}
