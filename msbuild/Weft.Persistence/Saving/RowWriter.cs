using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;
using Weft.Persistence.Tracking;

namespace Weft.Persistence.Saving;

/// <summary>Runs the statements of a plan, and notes what <see cref="Settlement"/> must do after the commit.</summary>
internal sealed class RowWriter(Tracker tracker, SavePlan plan)
{
    private readonly Database database = tracker.Database;

    public List<ObjectState> Updated { get; } = [];

    /// <summary>The loaded objects whose reference was to a deleted one.</summary>
    public List<(ObjectState Source, Reference Reference)> Cleared { get; } = [];

    /// <summary>The loaded objects whose list held a deleted one.</summary>
    public List<(ObjectState Owner, ListMember List, ObjectState Item)> Unlinked { get; } = [];

    public void Write()
    {
        List<ListChange> links = plan.Lists.FindAll(it => it.List.Link is not null && plan.Survives(it.Owner));
        CheckTargetsExist(links);

        // Deleting first frees keys and unique values, but should wait for rows that move away from a deleted one.
        bool deletesFirst = plan.Doomed.Count > 0 && (!plan.Targets.Keys.Any(LeavesDoomed) || tracker.Queue.Exists(ReusesKey));
        if (deletesFirst)
        {
            DeleteAll();
        }

        var reordered = new HashSet<ObjectState>(links
            .Where(change => change.List.Link!.Position is not null && change.Added.Count + change.Removed.Count > 0)
            .Select(change => change.Owner));

        // An update can free a unique value for an insert, so only those that need a new key wait.
        ILookup<bool, ObjectState> updates = tracker.Queue.Where(state => !state.IsNew && plan.Survives(state))
            .ToLookup(state => state.Class.References.Any(reference => plan.TargetOf(state, reference) is { IsNew: true }));
        UpdateAll(updates[false], reordered);
        new Inserter(database, plan).Run(tracker.Queue.Where(state => state.IsNew && plan.Survives(state)));
        UpdateAll(updates[true], reordered);
        WriteLinks(links);
        if (!deletesFirst)
        {
            DeleteAll();
        }
    }

    private bool LeavesDoomed((ObjectState Source, Reference Reference) change) =>
        plan.Survives(change.Source) && change.Reference.StoredTarget(change.Source) is ObjectState old && !plan.Survives(old);

    private bool ReusesKey(ObjectState state) => state is { IsNew: true, Class.Table.KeyMember: ScalarMember key }
        && tracker.Known(state.Class.Table, ObjectId.From(state.Read(key))) is ObjectState old && !plan.Survives(old);

    /// <summary>SQLite checks foreign keys only if it is asked to, and no database's error names the object.</summary>
    private void CheckTargetsExist(List<ListChange> links)
    {
        IEnumerable<ObjectState?> linked = links.SelectMany(it => it.Added.SelectMany(entry => new[] { it.Owner, entry.Item }));
        foreach (ObjectState target in plan.Targets.Values.Concat(linked).OfType<ObjectState>()
            .Where(target => !target.IsNew && plan.Survives(target)).Distinct())
        {
            Table table = target.Class.Table;
            SqlText sql = database.Sql().Append("SELECT 1 FROM ").Table(table).Append(" WHERE ").Equal(table.Key, target.Key.Value);
            if (database.Prepare(sql).Command.ExecuteScalar() is null)
            {
                throw ConcurrencyException.Over(target);
            }
        }
    }

    private void UpdateAll(IEnumerable<ObjectState> states, HashSet<ObjectState> reordered)
    {
        foreach (ObjectState state in states)
        {
            Update(state, reordered.Contains(state));
        }
    }

    private void Update(ObjectState state, bool isReordered)
    {
        Table table = state.Class.Table;
        if (table.KeyMember is ScalarMember key && ObjectId.From(state.Read(key)) != state.Key)
        {
            throw new PersistenceException($"The key {key.Path} of {state.Describe()} was changed. Set it back.");
        }

        object?[] row = tracker.ScratchRow(table.Columns.Count);
        List<Column> changed = ChangedColumns(state, row);
        if (changed.Count == 0 && !(isReordered && table.Version is not null))
        {
            return;
        }

        if (table.Version is Column version)
        {
            changed.Add(version);
            row[version.Ordinal] = state.Version + 1;
        }

        SqlText sql = database.Sql().Append("UPDATE ").Table(table).Append(" SET ");
        sql.Each(changed, ", ", column => sql.Name(column.Name).Append(" = ").Parameter(column, row[column.Ordinal]));
        ExecuteIfCurrent(sql, state);
        Updated.Add(state);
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

    private void WriteLinks(List<ListChange> changes)
    {
        // Both sides of a relation may have been edited alike.
        var added = new HashSet<(LinkSide, ObjectState, ObjectState)>();
        foreach (ListChange change in changes)
        {
            LinkSide link = change.List.Link!;
            foreach (ListEntry entry in change.Removed)
            {
                SqlText sql = database.Sql().Append("DELETE FROM ").Table(link.Table);
                sql.Append(" WHERE ").Equal(link.Near, change.Owner.Key.Value).Append(" AND ");
                database.Execute(link.Position is Column position
                    ? sql.Equal(position, entry.Position)
                    : sql.Equal(link.Far, entry.Item.Key.Value));
            }

            Statement? insert = null;
            foreach (ListEntry entry in change.Added.Where(entry => plan.Survives(entry.Item)))
            {
                if (link.Opposite.List is not null && !added.Add(
                    link.IsReversed ? (link.Opposite, entry.Item, change.Owner) : (link, change.Owner, entry.Item)))
                {
                    continue;
                }

                // Someone else may have made the same link, which no version shows.
                insert ??= database.Prepare(
                    database.Sql().Insert(link.Table, link.Table.Columns).Append(link.Position is null ? " ON CONFLICT DO NOTHING" : ""));
                insert.Bind(link.Near.Ordinal, link.Near, change.Owner.Key.Value);
                insert.Bind(link.Far.Ordinal, link.Far, entry.Item.Key.Value);
                if (link.Position is Column position)
                {
                    insert.Bind(position.Ordinal, position, entry.Position);
                }

                insert.Command.ExecuteNonQuery();
            }
        }
    }

    private void DeleteAll()
    {
        List<ObjectState> states = Dependencies.TargetsFirst(
            plan.Doomed.Where(state => !state.IsNew),
            (source, reference) => reference.StoredTarget(source) is ObjectState it && !plan.Survives(it) ? it : null);
        states.Reverse();
        states.ForEach(Delete);
    }

    /// <summary>The database says which rows referred to the object, so no other loaded object is looked at.</summary>
    private void Delete(ObjectState state)
    {
        Table table = state.Class.Table;
        foreach (Reference reference in table.Referrers.Where(it => it.Target.Type.IsInstanceOfType(state.Target)))
        {
            Table sources = reference.Owner.Table;
            SqlText sql = database.Sql().Append("UPDATE ").Table(sources).Append(" SET ").Name(reference.Column.Name);
            sql.Append(" = NULL WHERE ").Equal(reference.Column, state.Key.Value);
            List<ObjectState?> referrers = Referring(reference.Column, state, sources.Key, sources);

            // A child that the owner's list lacks has come from someone else, and would be left without an owner.
            if (reference.Inverse is { IsOwned: true } list
                && referrers.Except(list.Stored(state).Select(entry => entry.Item)).Any())
            {
                throw ConcurrencyException.Over(state);
            }

            Cleared.AddRange(referrers.OfType<ObjectState>().Select(source => (source, reference)));
            database.Execute(sql);
        }

        foreach (LinkSide link in table.Links)
        {
            SqlText sql = database.Sql().Append("DELETE FROM ").Table(link.Table);
            sql.Append(" WHERE ").Equal(link.Near, state.Key.Value);
            if (link.Opposite.List is ListMember list)
            {
                Unlinked.AddRange(Referring(link.Near, state, link.Far, list.Owner.Table).OfType<ObjectState>()
                    .Select(owner => (owner, list, state)));
            }

            database.Execute(sql);
        }

        ExecuteIfCurrent(database.Sql().Append("DELETE FROM ").Table(table), state);
    }

    /// <summary>
    /// The objects that refer to the target and are not deleted; null for each that is not loaded.
    /// A query of its own, because ODBC gives no reader for a RETURNING clause that meets no row.
    /// </summary>
    private List<ObjectState?> Referring(Column column, ObjectState target, Column key, Table table)
    {
        SqlText sql = database.Sql().Append("SELECT ").Selected(key).Append(" FROM ").Table(key.Table);
        var states = new List<ObjectState?>();
        database.Query(sql.Append(" WHERE ").Equal(column, target.Key.Value), null, reader =>
        {
            ObjectState? state = tracker.Known(table, ObjectId.From(reader.Read(key, 0)));
            if (state is null || plan.Survives(state))
            {
                states.Add(state);
            }
        });
        return states;
    }

    private void ExecuteIfCurrent(SqlText sql, ObjectState state)
    {
        Table table = state.Class.Table;
        sql.Append(" WHERE ").Equal(table.Key, state.Key.Value);
        if (table.Version is Column version)
        {
            // A version column that was added to an existing table starts as NULL.
            sql.Append(" AND COALESCE(").Column(version).Append(", 0) = ").Parameter(version, state.Version);
        }

        if (database.Execute(sql) == 0)
        {
            throw ConcurrencyException.Over(state);
        }
    }
}
