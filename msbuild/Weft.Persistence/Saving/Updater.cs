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

    /// <summary>The touched objects get a new version even if none of their columns has changed.</summary>
    public async Task Run(IEnumerable<ObjectState> states, HashSet<ObjectState> touched)
    {
        List<Change> changes = [.. states.Select(state => ChangeOf(state, touched.Contains(state))).OfType<Change>()];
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
            foreach (List<Change> portion in alike.ToList().Portions(Math.Max(1, Math.Min(MostRows, MostValues / (alike.First().Columns.Count * alike.Key.Item1.Key.Columns.Length)))))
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
            SqlText sql = database.Sql().Update(table, change.Columns, change.Row);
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
    private Change? ChangeOf(ObjectState state, bool isTouched)
    {
        Table table = state.Class.Table;
        var row = new object?[table.Columns.Count];
        table.Key.Put(state.Key, row);
        foreach (ScalarMember key in table.KeyMembers)
        {
            key.Flatten(state.Read(key), row);
            if (table.Key.From(row) != state.Key)
            {
                throw RowChecks.ChangedKey(state, key.Path);
            }
        }

        List<Column> changed = ChangedColumns(state, row);
        if (changed.Count == 0 && !(isTouched && table.Version is not null))
        {
            return null;
        }

        state.Class.CheckWritable();
        changed.ForEach(column => RowChecks.Check(state, column, row[column.Ordinal]));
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
            if (member.HasReadOnlyColumn && member.Columns.Find(it => it.Source == ValueSource.Database && member.Differs(state, row, it.Ordinal)) is Column own)
            {
                throw new PersistenceException(
                    $"In {state.Describe()}, {own.Purpose} was changed, but only the database writes its column, so nothing was saved. Set it back.");
            }

            changed.AddRange(member.Columns.Where(column =>
                column.Source != ValueSource.Database && (state[member].IsChanged || member.Differs(state, row, column.Ordinal))));
        }

        if (plan.Targets.Count > 0)
        {
            AddReferences(state, row, changed);
        }

        return changed;
    }

    private void AddReferences(ObjectState state, object?[] row, List<Column> changed)
    {
        Reference[] all = state.Class.References;
        Reference[] moved = Array.FindAll(all, reference => plan.Targets.ContainsKey((state, reference)));
        bool mayShare = Array.Exists(moved, reference => reference.Members is not null || reference.IsInKey);
        foreach (Reference reference in mayShare ? all : [])
        {
            foreach ((Column column, int part) in reference.Columns.Columns.Select((column, part) => (column, part)).Where(it => !it.column.IsKey))
            {
                row[column.Ordinal] = column.Member is ScalarMember member ? member.StoredValue(state) : reference.StoredKey(state).Part(part);
            }
        }

        foreach (Reference reference in moved)
        {
            reference.Put(state, plan.TargetOf(state, reference)?.Key ?? default, row);
            changed.AddRange([.. reference.Columns.Columns.Where(column => !column.IsKey).Except(changed)]);
            if (reference.IsInKey && state.Class.Table.Key.From(row) != state.Key)
            {
                throw RowChecks.ChangedKey(state, reference.Purpose);
            }
        }

        foreach (Reference reference in mayShare ? all : [])
        {
            ObjectId target = moved.Contains(reference) ? plan.TargetOf(state, reference)?.Key ?? default : reference.StoredKey(state);
            if (!target.IsEmpty)
            {
                RowChecks.CheckLeadsTo(state, reference, row, target);
            }
        }
    }

    private sealed class Change(ObjectState state, List<Column> columns, object?[] row)
    {
        public ObjectState State => state;

        public List<Column> Columns => columns;

        public object?[] Row => row;

        public bool IsLarge => row.Sum(value => (long)InsertBatch.SizeOf(value)) > LargestJoinedRow;
    }
}
