using System.Linq.Expressions;
using Weft.Persistence.Mapping;
using Weft.Persistence.Querying;

namespace Weft.Persistence;

public sealed partial class PersistenceManager
{
    /// <summary>
    /// The objects whose rows a SELECT gives, with all of their table's columns. Each interpolated value is a parameter.
    /// Operators that follow run in the same command.
    /// </summary>
    public Query<T> FromSql<T>(FormattableString sql)
        where T : class => Start<T>((sql ?? throw new ArgumentNullException(nameof(sql))).Format, [.. sql.GetArguments().Select(it => Expression.Constant(it, typeof(object)))]);

    private Query<T> Start<T>(string? format, Expression[] values) =>
        new(tracker, new Root(tracker, AssemblyMap.ClassOf(typeof(T)), typeof(Query<T>), format, values));
}
