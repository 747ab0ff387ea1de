using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;
using Weft.Persistence.Tracking;

namespace Weft.Persistence.Querying;

/// <summary>One run of a query: the manager and the values, of which its plan knows nothing.</summary>
internal sealed class Run(Tracker tracker, List<object?> values)
{
    public Tracker Tracker => tracker;

    public List<object?> Values => values;

    public Catalog Catalog => tracker.Database.Catalog;

    /// <summary>Null unless the object has a row in the table.</summary>
    public object?[]? KeyOf(object? target, Table table) =>
        target is not null && tracker.StateOf(target) is ObjectState { Key.IsEmpty: false } state && state.Class.Table == table ? Keys.PartsOf(state.Key, table) : null;
}
