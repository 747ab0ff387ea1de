using System.ComponentModel;
using System.Linq.Expressions;
using Weft.Persistence.Querying;

namespace Weft.Persistence;

/// <summary>
/// The members of <see cref="Query{T}"/>, for one that is typed as an <see cref="IQueryable{T}"/>. Each ends in a
/// <c>params</c> that takes nothing. That makes the compiler prefer EF Core's method of the same name, where both are imported.
/// </summary>
[System.Diagnostics.CodeAnalysis.SuppressMessage("Design", "CA1068", Justification = "The params must be last.")]
public static class QueryOperators
{
    /// <summary>The query as the class that it is, whose members no other library's operators can hide.</summary>
    /// <exception cref="ArgumentException">It is not a query of a <see cref="PersistenceManager"/>.</exception>
    public static Query<T> AsQuery<T>(this IQueryable<T> query) => query as Query<T>
        ?? ((query ?? throw new ArgumentNullException(nameof(query))).Provider is QueryProvider provider
            ? new Query<T>(provider.Tracker, query.Expression)
            : throw new ArgumentException($"A {query.GetType().Name} is not a query of a PersistenceManager. Use the operators of its own library.", nameof(query)));

    /// <summary>Loads a relation of all the objects that are found, with one more command.</summary>
    public static Query<T, TRelated> Include<T, TRelated>(this IQueryable<T> query, Expression<Func<T, TRelated>> relation, params NoArgument[] none) =>
        query.AsQuery().Include(relation);

    /// <summary>Loads a relation of the objects that the included reference leads to.</summary>
    public static Query<T, TRelated> ThenInclude<T, TLast, TRelated>(this IIncludingQuery<T, TLast?> query, Expression<Func<TLast, TRelated>> relation)
        where TLast : class => query.AsQuery().Including<TRelated>(nameof(ThenInclude), relation);

    /// <summary>Loads a relation of the items of the included list.</summary>
    public static Query<T, TRelated> ThenInclude<T, TLast, TRelated>(this IIncludingQuery<T, IEnumerable<TLast>?> query, Expression<Func<TLast, TRelated>> relation) =>
        query.AsQuery().Including<TRelated>(nameof(ThenInclude), relation);

    /// <summary>Runs the query.</summary>
    public static Task<List<T>> ToListAsync<T>(this IQueryable<T> query, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().ToListAsync(cancellationToken);

    /// <summary>Runs the query for an array.</summary>
    public static Task<T[]> ToArrayAsync<T>(this IQueryable<T> query, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().ToArrayAsync(cancellationToken);

    /// <summary>Runs the query for a set.</summary>
    public static Task<HashSet<T>> ToHashSetAsync<T>(this IQueryable<T> query, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().ToHashSetAsync(cancellationToken);

    /// <summary>Runs the query, and gives each result under its key.</summary>
    public static Task<Dictionary<TKey, T>> ToDictionaryAsync<T, TKey>(
        this IQueryable<T> query, Func<T, TKey> keySelector, CancellationToken cancellationToken = default, params NoArgument[] none)
        where TKey : notnull => query.AsQuery().ToDictionaryAsync(keySelector, cancellationToken);

    /// <summary>Runs the query, and gives a value of each result under its key.</summary>
    public static Task<Dictionary<TKey, TValue>> ToDictionaryAsync<T, TKey, TValue>(
        this IQueryable<T> query, Func<T, TKey> keySelector, Func<T, TValue> elementSelector, CancellationToken cancellationToken = default, params NoArgument[] none)
        where TKey : notnull => query.AsQuery().ToDictionaryAsync(keySelector, elementSelector, cancellationToken);

    /// <summary>The first result. There must be one.</summary>
    public static Task<T> FirstAsync<T>(this IQueryable<T> query, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().FirstAsync(cancellationToken);

    /// <summary>The first result that meets a condition. There must be one.</summary>
    public static Task<T> FirstAsync<T>(
        this IQueryable<T> query, Expression<Func<T, bool>> predicate, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().FirstAsync(predicate, cancellationToken);

    /// <summary>The first result, or null or zero.</summary>
    public static Task<T?> FirstOrDefaultAsync<T>(this IQueryable<T> query, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().FirstOrDefaultAsync(cancellationToken);

    /// <summary>The first result that meets a condition, or null or zero.</summary>
    public static Task<T?> FirstOrDefaultAsync<T>(
        this IQueryable<T> query, Expression<Func<T, bool>> predicate, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().FirstOrDefaultAsync(predicate, cancellationToken);

    /// <summary>The only result. There must be exactly one.</summary>
    public static Task<T> SingleAsync<T>(this IQueryable<T> query, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().SingleAsync(cancellationToken);

    /// <summary>The only result that meets a condition. There must be exactly one.</summary>
    public static Task<T> SingleAsync<T>(
        this IQueryable<T> query, Expression<Func<T, bool>> predicate, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().SingleAsync(predicate, cancellationToken);

    /// <summary>The only result, or null or zero. There must not be several.</summary>
    public static Task<T?> SingleOrDefaultAsync<T>(this IQueryable<T> query, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().SingleOrDefaultAsync(cancellationToken);

    /// <summary>The only result that meets a condition, or null or zero. There must not be several.</summary>
    public static Task<T?> SingleOrDefaultAsync<T>(
        this IQueryable<T> query, Expression<Func<T, bool>> predicate, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().SingleOrDefaultAsync(predicate, cancellationToken);

    /// <summary>The last result. There must be one.</summary>
    public static Task<T> LastAsync<T>(this IQueryable<T> query, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().LastAsync(cancellationToken);

    /// <summary>The last result that meets a condition. There must be one.</summary>
    public static Task<T> LastAsync<T>(
        this IQueryable<T> query, Expression<Func<T, bool>> predicate, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().LastAsync(predicate, cancellationToken);

    /// <summary>The last result, or null or zero.</summary>
    public static Task<T?> LastOrDefaultAsync<T>(this IQueryable<T> query, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().LastOrDefaultAsync(cancellationToken);

    /// <summary>The last result that meets a condition, or null or zero.</summary>
    public static Task<T?> LastOrDefaultAsync<T>(
        this IQueryable<T> query, Expression<Func<T, bool>> predicate, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().LastOrDefaultAsync(predicate, cancellationToken);

    /// <summary>Whether there is a result.</summary>
    public static Task<bool> AnyAsync<T>(this IQueryable<T> query, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().AnyAsync(cancellationToken);

    /// <summary>Whether there is a result that meets a condition.</summary>
    public static Task<bool> AnyAsync<T>(
        this IQueryable<T> query, Expression<Func<T, bool>> predicate, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().AnyAsync(predicate, cancellationToken);

    /// <summary>Counts each result.</summary>
    public static Task<int> CountAsync<T>(this IQueryable<T> query, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().CountAsync(cancellationToken);

    /// <summary>Counts each result that meets a condition.</summary>
    public static Task<int> CountAsync<T>(
        this IQueryable<T> query, Expression<Func<T, bool>> predicate, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().CountAsync(predicate, cancellationToken);

    /// <summary>Counts each result, in 64 bits.</summary>
    public static Task<long> LongCountAsync<T>(this IQueryable<T> query, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().LongCountAsync(cancellationToken);

    /// <summary>Counts each result that meets a condition, in 64 bits.</summary>
    public static Task<long> LongCountAsync<T>(
        this IQueryable<T> query, Expression<Func<T, bool>> predicate, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().LongCountAsync(predicate, cancellationToken);

    /// <summary>Whether all results meet a condition.</summary>
    public static Task<bool> AllAsync<T>(
        this IQueryable<T> query, Expression<Func<T, bool>> predicate, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().AllAsync(predicate, cancellationToken);

    /// <summary>Whether the item is among the results.</summary>
    public static Task<bool> ContainsAsync<T>(
        this IQueryable<T> query, T item, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().ContainsAsync(item, cancellationToken);

    /// <summary>The least of the results.</summary>
    public static Task<T> MinAsync<T>(this IQueryable<T> query, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().MinAsync(cancellationToken);

    /// <summary>The least of a value of each result.</summary>
    public static Task<TResult> MinAsync<T, TResult>(
        this IQueryable<T> query, Expression<Func<T, TResult>> selector, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().MinAsync(selector, cancellationToken);

    /// <summary>The greatest of the results.</summary>
    public static Task<T> MaxAsync<T>(this IQueryable<T> query, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().MaxAsync(cancellationToken);

    /// <summary>The greatest of a value of each result.</summary>
    public static Task<TResult> MaxAsync<T, TResult>(
        this IQueryable<T> query, Expression<Func<T, TResult>> selector, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().MaxAsync(selector, cancellationToken);

    /// <summary>The sum of the results.</summary>
    public static Task<T> SumAsync<T>(this IQueryable<T> query, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().SumAsync(cancellationToken);

    /// <summary>The sum of a value of each result.</summary>
    public static Task<TResult> SumAsync<T, TResult>(
        this IQueryable<T> query, Expression<Func<T, TResult>> selector, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().SumAsync(selector, cancellationToken);

    /// <summary>The average of a number of each result.</summary>
    public static Task<double> AverageAsync<T>(
        this IQueryable<T> query, Expression<Func<T, int>> selector, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().AverageAsync(selector, cancellationToken);

    /// <summary>The average of a number of each result.</summary>
    public static Task<double?> AverageAsync<T>(
        this IQueryable<T> query, Expression<Func<T, int?>> selector, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().AverageAsync(selector, cancellationToken);

    /// <summary>The average of a number of each result.</summary>
    public static Task<double> AverageAsync<T>(
        this IQueryable<T> query, Expression<Func<T, long>> selector, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().AverageAsync(selector, cancellationToken);

    /// <summary>The average of a number of each result.</summary>
    public static Task<double?> AverageAsync<T>(
        this IQueryable<T> query, Expression<Func<T, long?>> selector, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().AverageAsync(selector, cancellationToken);

    /// <summary>The average of a number of each result.</summary>
    public static Task<float> AverageAsync<T>(
        this IQueryable<T> query, Expression<Func<T, float>> selector, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().AverageAsync(selector, cancellationToken);

    /// <summary>The average of a number of each result.</summary>
    public static Task<float?> AverageAsync<T>(
        this IQueryable<T> query, Expression<Func<T, float?>> selector, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().AverageAsync(selector, cancellationToken);

    /// <summary>The average of a number of each result.</summary>
    public static Task<double> AverageAsync<T>(
        this IQueryable<T> query, Expression<Func<T, double>> selector, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().AverageAsync(selector, cancellationToken);

    /// <summary>The average of a number of each result.</summary>
    public static Task<double?> AverageAsync<T>(
        this IQueryable<T> query, Expression<Func<T, double?>> selector, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().AverageAsync(selector, cancellationToken);

    /// <summary>The average of a number of each result.</summary>
    public static Task<decimal> AverageAsync<T>(
        this IQueryable<T> query, Expression<Func<T, decimal>> selector, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().AverageAsync(selector, cancellationToken);

    /// <summary>The average of a number of each result.</summary>
    public static Task<decimal?> AverageAsync<T>(
        this IQueryable<T> query, Expression<Func<T, decimal?>> selector, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().AverageAsync(selector, cancellationToken);

    /// <summary>The average of the numbers.</summary>
    public static Task<double> AverageAsync(this IQueryable<int> query, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().AverageAsync(it => it, cancellationToken);

    /// <summary>The average of the numbers.</summary>
    public static Task<double?> AverageAsync(this IQueryable<int?> query, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().AverageAsync(it => it, cancellationToken);

    /// <summary>The average of the numbers.</summary>
    public static Task<double> AverageAsync(this IQueryable<long> query, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().AverageAsync(it => it, cancellationToken);

    /// <summary>The average of the numbers.</summary>
    public static Task<double?> AverageAsync(this IQueryable<long?> query, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().AverageAsync(it => it, cancellationToken);

    /// <summary>The average of the numbers.</summary>
    public static Task<float> AverageAsync(this IQueryable<float> query, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().AverageAsync(it => it, cancellationToken);

    /// <summary>The average of the numbers.</summary>
    public static Task<float?> AverageAsync(this IQueryable<float?> query, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().AverageAsync(it => it, cancellationToken);

    /// <summary>The average of the numbers.</summary>
    public static Task<double> AverageAsync(this IQueryable<double> query, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().AverageAsync(it => it, cancellationToken);

    /// <summary>The average of the numbers.</summary>
    public static Task<double?> AverageAsync(this IQueryable<double?> query, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().AverageAsync(it => it, cancellationToken);

    /// <summary>The average of the numbers.</summary>
    public static Task<decimal> AverageAsync(this IQueryable<decimal> query, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().AverageAsync(it => it, cancellationToken);

    /// <summary>The average of the numbers.</summary>
    public static Task<decimal?> AverageAsync(this IQueryable<decimal?> query, CancellationToken cancellationToken = default, params NoArgument[] none) =>
        query.AsQuery().AverageAsync(it => it, cancellationToken);

    /// <summary>Has no values.</summary>
    [EditorBrowsable(EditorBrowsableState.Never)]
    public sealed class NoArgument
    {
        private NoArgument()
        {
        }
    }
}
