using System.Collections;
using System.Linq.Expressions;
using Weft.Persistence.Querying;
using Weft.Persistence.Sql;
using Weft.Persistence.Tracking;

namespace Weft.Persistence;

/// <summary>
/// A question to the database, which sees only what has been saved. Each step returns a new query, and LINQ's operators
/// apply. Objects come in the order of their keys, unless or until the given order decides.
/// </summary>
/// <typeparam name="T">A persistent class, or what the query makes of it.</typeparam>
[System.Diagnostics.CodeAnalysis.SuppressMessage("Naming", "CA1710", Justification = "It is a query, and not a collection.")]
public partial class Query<T> : IOrderedQueryable<T>
{
    private readonly Tracker tracker;
    private readonly Expression expression;
    private readonly bool isSorted;

    internal Query(Tracker tracker, Expression expression, bool isSorted = false) =>
        (this.tracker, this.expression, this.isSorted) = (tracker, expression, isSorted);

    Type IQueryable.ElementType => typeof(T);

    Expression IQueryable.Expression => expression;

    IQueryProvider IQueryable.Provider => new QueryProvider(tracker);

    /// <summary>Adds a condition.</summary>
    public Query<T> Where(Expression<Func<T, bool>> condition) =>
        new(tracker, Then<Query<T>>(nameof(Where), condition ?? throw new ArgumentNullException(nameof(condition))), isSorted);

    /// <summary>Sorts, nulls first, in place of any earlier order.</summary>
    public Query<T> OrderBy<TKey>(Expression<Func<T, TKey>> member) => Unsorted().Sorted(nameof(OrderBy), member);

    /// <summary>Sorts, nulls last, in place of any earlier order.</summary>
    public Query<T> OrderByDescending<TKey>(Expression<Func<T, TKey>> member) => Unsorted().Sorted(nameof(OrderByDescending), member);

    /// <summary>Breaks the ties of the order so far.</summary>
    public Query<T> ThenBy<TKey>(Expression<Func<T, TKey>> member) => Sorted(nameof(ThenBy), member);

    /// <summary>Breaks the ties of the order so far, from the largest value down.</summary>
    public Query<T> ThenByDescending<TKey>(Expression<Func<T, TKey>> member) => Sorted(nameof(ThenByDescending), member);

    /// <summary>Leaves out the first results.</summary>
    public Query<T> Skip(int count) => Paged(nameof(Skip), count);

    /// <summary>Keeps at most this many results.</summary>
    public Query<T> Take(int count) => Paged(nameof(Take), count);

    /// <summary>Makes something else of each result.</summary>
    public Query<TResult> Select<TResult>(Expression<Func<T, TResult>> selector) =>
        new(tracker, Then<Query<TResult>>(nameof(Select), selector ?? throw new ArgumentNullException(nameof(selector))));

    /// <summary>Keeps the first of equal results.</summary>
    public Query<T> Distinct() => new(tracker, Then<Query<T>>(nameof(Distinct)));

    /// <summary>Loads a relation of all the objects that are found, with one more command.</summary>
    public Query<T, TRelated> Include<TRelated>(Expression<Func<T, TRelated>> relation) => Including<TRelated>(nameof(Include), relation);

    /// <summary>Runs the query. An object that is already loaded comes as it is, with its unsaved changes.</summary>
    /// <exception cref="NotSupportedException">A part of the query cannot be run in the database.</exception>
    public List<T> ToList() => QueryProvider.Rows<T>(tracker, expression, Mode.Sync).Now();

    /// <summary>Runs the query for its first result; null or zero if there is none.</summary>
    public T? FirstOrDefault() => QueryProvider.Result<T>(tracker, Then<T>(nameof(FirstOrDefault)), Mode.Sync).Now();

    /// <summary>Counts the results without loading them.</summary>
    public int Count() => QueryProvider.Result<int>(tracker, Then<int>(nameof(Count)), Mode.Sync).Now();

    /// <summary>Runs the query, and reads all of its rows at once.</summary>
    public IEnumerator<T> GetEnumerator() => ToList().GetEnumerator();

    IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

    internal Query<T, TRelated> Including<TRelated>(string name, LambdaExpression relation) =>
        new(tracker, Then<Query<T, TRelated>>(name, relation ?? throw new ArgumentNullException(nameof(relation))), isSorted);

    private Step Then<TResult>(string name, params Expression[] arguments) => new(name, expression, typeof(TResult), arguments);

    private Query<T> Unsorted() => isSorted ? new(tracker, Then<Query<T>>(Sorting.Unsort)) : this;

    private Query<T> Sorted(string name, LambdaExpression member) =>
        new(tracker, Then<Query<T>>(name, member ?? throw new ArgumentNullException(nameof(member))), isSorted: true);

    private Query<T> Paged(string name, int count) =>
        new(tracker, Then<Query<T>>(name, count >= 0 ? Expression.Constant(count) : throw new ArgumentOutOfRangeException(nameof(count))));
}

/// <summary>A query whose last step included a relation, so that <c>ThenInclude</c> can go on from there.</summary>
/// <typeparam name="T">The class of the query's objects.</typeparam>
/// <typeparam name="TRelated">The type of the relation.</typeparam>
[System.Diagnostics.CodeAnalysis.SuppressMessage("Naming", "CA1710", Justification = "It is a query, and not a collection.")]
public sealed class Query<T, TRelated> : Query<T>, IIncludingQuery<T, TRelated>
{
    internal Query(Tracker tracker, Expression expression, bool isSorted)
        : base(tracker, expression, isSorted)
    {
    }
}

/// <summary>Lets <c>ThenInclude</c> find the items of any kind of list.</summary>
/// <typeparam name="T">The class of the query's objects.</typeparam>
/// <typeparam name="TRelated">The type of the relation.</typeparam>
public interface IIncludingQuery<out T, out TRelated> : IQueryable<T>;
