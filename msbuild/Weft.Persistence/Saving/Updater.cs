using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;
using Weft.Persistence.Tracking;

namespace Weft.Persistence.Saving;

/// <summary>Writes the changed columns of stored objects.</summary>
internal sealed class Updater(Tracker tracker, SavePlan plan, Batching batching, Mode mode)
{
    /// <summary>The server tries each row's condition for each value, so the work grows with the square.</summary>
    private const int MostRows = 50;
    private const int MostValues = 1000;
    private const int LargestJoinedRow = 5000;

    private readonly Database database = tracker.Database;

    public List<ObjectState> Updated { get; } = [];

    public async Task Run(IEnumerable<ObjectState> states, HashSet<ObjectState> reordered)
    {
        List<Change> changes = [.. states.Select(state => ChangeOf(state, reordered.Contains(state))).OfType<Change>()];
        Updated.AddRange(changes.Select(change => change.State));
        if (changes.Count < ManyRows.Fewest || !batching.IsAllowed || database.Dialect.HasOneWriter)
        {
            await WriteEach(changes);
            return;
        }

        batching.HasReordered = true;
        await WriteEach(changes.Where(change => change.IsLarge));
        foreach (IGrouping<(Table, string), Change> alike in changes.Where(change => !change.IsLarge)
            .GroupBy(change => (change.State.Class.Table, string.Join(",", change.Columns.Select(column => column.Ordinal)))))
        {
            foreach (List<Change> portion in alike.ToList().Portions(Math.Max(1, Math.Min(MostRows, MostValues / alike.First().Columns.Count))))
            {
                bool isLocked = portion.Count >= ManyRows.Fewest && await database.TryLock(portion.ConvertAll(change => change.State), mode);
                await (isLocked ? WriteTogether(portion) : WriteEach(portion));
            }
        }
    }

    private async Task WriteEach(IEnumerable<Change> changes)
    {
        foreach (Change change in changes)
        {
            Table table = change.State.Class.Table;
            SqlText sql = database.Sql().Append("UPDATE ").Table(table).Append(" SET ");
            sql.Each(change.Columns, ", ", column => sql.Name(column.Name).Append(" = ").Parameter(column, change.Row[column.Ordinal]));
            await database.Update(sql.WhereCurrent(change.State), change.State, isSureToChange: table.Version is not null, mode);
        }
    }

    private Task WriteTogether(List<Change> changes)
    {
        Table table = changes[0].State.Class.Table;
        SqlText sql = database.Sql().Append("UPDATE ").Table(table).Append(" SET ");
        sql.Each(changes[0].Columns, ", ", column => sql.Name(column.Name).Append(" = CASE").Each(changes, "", change =>
            sql.Append(" WHEN ").IsRowOf(change.State).Append(" THEN ").Parameter(column, change.Row[column.Ordinal])).Append(" END"));
        sql.WhereAmong(table.Key, changes.ConvertAll(change => change.State));

        // MariaDB may count only the rows that differ now.
        return table.Version is null && database.Dialect is MariaDbDialect ? database.Execute(sql, mode) : database.WriteLocked(sql, changes.Count, mode);
    }

    /// <summary>Null if there is nothing to write.</summary>
    private Change? ChangeOf(ObjectState state, bool isReordered)
    {
        Table table = state.Class.Table;
        if (table.KeyMember is ScalarMember key && ObjectId.From(state.Read(key)) != state.Key)
        {
            throw new PersistenceException($"The key {key.Path} of {state.Describe()} was changed. Set it back.");
        }

        var row = new object?[table.Columns.Count];
        List<Column> changed = ChangedColumns(state, row);
        if (changed.Count == 0 && !(isReordered && table.Version is not null))
        {
            return null;
        }

        if (table.Version is Column version)
        {
            changed.Add(version);
            row[version.Ordinal] = state.Version + 1;
        }

        return new Change(state, changed, row);
    }

    private List<Column> ChangedColumns(ObjectState state, object?[] row)
    {
        var changed = new List<Column>();
        foreach (DataMember member in state.Class.Data.Where(member => state[member].MayDiffer))
        {
            member.Flatten(state.Read(member), row);
            changed.AddRange(state.Class.Table.Columns.GetRange(member.First, member.Count)
                .Where(column => state[member].IsChanged || member.Differs(state, row, column.Ordinal)));
        }

        foreach (Reference reference in state.Class.References.Where(it => plan.Targets.ContainsKey((state, it))))
        {
            row[reference.Column.Ordinal] = plan.TargetOf(state, reference)?.Key.Value;
            changed.Add(reference.Column);
        }

        return changed;
    }

    private sealed class Change(ObjectState state, List<Column> columns, object?[] row)
    {
        public ObjectState State => state;

        public List<Column> Columns => columns;

        public object?[] Row => row;

        public bool IsLarge => row.Sum(value => (long)InsertBatch.SizeOf(value)) > LargestJoinedRow;
    }
}
