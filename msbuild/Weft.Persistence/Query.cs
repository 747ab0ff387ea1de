using System.Globalization;
using System.Linq.Expressions;
using Weft.Persistence.Mapping;
using Weft.Persistence.Querying;
using Weft.Persistence.Sql;
using Weft.Persistence.Tracking;

namespace Weft.Persistence;

/// <summary>
/// A question to the database, which sees only what has been saved. Each step returns a new query.
/// Objects come in the order of their keys, unless or until the given order decides.
/// </summary>
/// <typeparam name="T">A persistent class.</typeparam>
public sealed class Query<T>
    where T : class
{
    private readonly Tracker tracker;
    private readonly ClassMap map = AssemblyMap.ClassOf(typeof(T));
    private LambdaExpression[] conditions;
    private (Column Column, bool IsDescending)[] order = [];
    private long skip;
    private long? take;

    internal Query(Tracker tracker, LambdaExpression? condition) =>
        (this.tracker, conditions) = (tracker, condition is null ? [] : [condition]);

    private bool IsPaged => skip > 0 || take is not null;

    /// <summary>Adds a condition.</summary>
    public Query<T> Where(Expression<Func<T, bool>> condition)
    {
        Query<T> query = BeforePaging();
        query.conditions = [.. conditions, condition ?? throw new ArgumentNullException(nameof(condition))];
        return query;
    }

    /// <summary>Sorts by a stored member, nulls first, in place of any earlier order.</summary>
    public Query<T> OrderBy<TKey>(Expression<Func<T, TKey>> member) => Sorted([], member, isDescending: false);

    /// <summary>Sorts by a stored member, nulls last, in place of any earlier order.</summary>
    public Query<T> OrderByDescending<TKey>(Expression<Func<T, TKey>> member) => Sorted([], member, isDescending: true);

    /// <summary>Breaks the ties of the order so far.</summary>
    public Query<T> ThenBy<TKey>(Expression<Func<T, TKey>> member) => Sorted(order, member, isDescending: false);

    /// <summary>Breaks the ties of the order so far, from the largest value down.</summary>
    public Query<T> ThenByDescending<TKey>(Expression<Func<T, TKey>> member) => Sorted(order, member, isDescending: true);

    /// <summary>Leaves out the first objects.</summary>
    public Query<T> Skip(int count)
    {
        var query = (Query<T>)MemberwiseClone();
        query.skip += NotNegative(count);
        query.take = take is long limit ? Math.Max(0, limit - count) : null;
        return query;
    }

    /// <summary>Keeps at most this many objects.</summary>
    public Query<T> Take(int count)
    {
        var query = (Query<T>)MemberwiseClone();
        query.take = Math.Min(take ?? long.MaxValue, NotNegative(count));
        return query;
    }

    /// <summary>Runs the query. An object that is already loaded comes as it is, with its unsaved changes.</summary>
    /// <exception cref="NotSupportedException">A condition cannot be run in the database.</exception>
    public List<T> ToList()
    {
        SqlText sql = Filtered(tracker.Database.Sql().Select(map.Table)).Append(" ORDER BY ");
        foreach ((Column column, bool isDescending) in order)
        {
            sql.Compared(column).Append(isDescending ? " DESC NULLS LAST, " : " NULLS FIRST, ");
        }

        sql.Column(map.Table.Key);
        if (IsPaged)
        {
            sql.Append(" LIMIT ");
            (take is null ? sql.Append(sql.Dialect.NoLimit) : sql.Parameter(Column.AnyInteger, take))
                .Append(" OFFSET ").Parameter(Column.AnyInteger, skip);
        }

        return tracker.Loader.LoadDistinct<T>(map.Table, sql, Mode.Sync).Now();
    }

    /// <summary>Runs the query for its first object; null if there is none.</summary>
    public T? FirstOrDefault() => Take(1).ToList().FirstOrDefault();

    /// <summary>Counts the objects without loading them.</summary>
    public int Count()
    {
        long count = 0;
        SqlText sql = Filtered(tracker.Database.Sql().Append($"SELECT {tracker.Database.Dialect.AsText("COUNT(*)")} FROM ").Table(map.Table));
        tracker.Database.Query(sql, map.Table, row => count = Convert.ToInt64(row.Text(0), CultureInfo.InvariantCulture), Mode.Sync).Now();
        return checked((int)Math.Min(take ?? long.MaxValue, Math.Max(0, count - skip)));
    }

    private static int NotNegative(int count) =>
        count >= 0 ? count : throw new ArgumentOutOfRangeException(nameof(count));

    private Query<T> BeforePaging() => IsPaged
        ? throw new NotSupportedException("Skip and Take must come after the conditions and the order.")
        : (Query<T>)MemberwiseClone();

    private Query<T> Sorted((Column, bool)[] earlier, LambdaExpression member, bool isDescending)
    {
        Query<T> query = BeforePaging();
        var operands = new Operands(map, member ?? throw new ArgumentNullException(nameof(member)));
        query.order = [.. earlier, (operands.ScalarColumn(member.Body), isDescending)];
        return query;
    }

    private SqlText Filtered(SqlText sql)
    {
        string keyword = " WHERE ";
        if (map.Parent is not null)
        {
            Column tag = map.Table.Tag!;
            IEnumerable<ClassMap> classes = map.Table.Classes.Where(it => map.Type.IsAssignableFrom(it.Type));
            sql.Append(keyword).Column(tag).Append(" IN (").Each(classes, ", ", it => sql.Parameter(tag, it.Tag)).Append(")");
            keyword = " AND ";
        }

        foreach (LambdaExpression condition in conditions)
        {
            new ConditionWriter(tracker, new Operands(map, condition), sql.Append(keyword)).Write(condition.Body);
            keyword = " AND ";
        }

        return sql;
    }
}
