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
        // Deleting first frees keys and unique values, but must wait for rows that move away from a deleted one.
        bool deletesFirst = plan.Doomed.Count > 0 && !plan.Targets.Keys.Any(change =>
            plan.Survives(change.Source) && change.Reference.StoredTarget(change.Source) is ObjectState old && !plan.Survives(old));
        if (deletesFirst)
        {
            DeleteAll();
        }

        new Inserter(database, plan).Run(tracker.Queue.Where(state => state.IsNew && plan.Survives(state)));

        List<ListChange> links = plan.Lists.FindAll(it => it.List.Link is not null && plan.Survives(it.Owner));
        var reordered = new HashSet<ObjectState>(links
            .Where(change => change.List.Link!.Position is not null && change.Added.Count + change.Removed.Count > 0)
            .Select(change => change.Owner));
        foreach (ObjectState state in tracker.Queue.Where(state => !state.IsNew && plan.Survives(state)))
        {
            Update(state, reordered.Contains(state));
        }

        WriteLinks(links);
        if (!deletesFirst)
        {
            DeleteAll();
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

                insert ??= database.Prepare(database.Sql().Insert(link.Table, link.Table.Columns));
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
            Cleared.AddRange(Referring(reference.Column, state, sources.Key, sources).Select(source => (source, reference)));
            database.Execute(sql);
        }

        foreach (LinkSide link in table.Links)
        {
            SqlText sql = database.Sql().Append("DELETE FROM ").Table(link.Table);
            sql.Append(" WHERE ").Equal(link.Near, state.Key.Value);
            if (link.Opposite.List is ListMember list)
            {
                Unlinked.AddRange(Referring(link.Near, state, link.Far, list.Owner.Table).Select(owner => (owner, list, state)));
            }

            database.Execute(sql);
        }

        ExecuteIfCurrent(database.Sql().Append("DELETE FROM ").Table(table), state);
    }

    /// <summary>A query of its own, because ODBC gives no reader for a RETURNING clause that meets no row.</summary>
    private List<ObjectState> Referring(Column column, ObjectState target, Column key, Table table)
    {
        SqlText sql = database.Sql().Append("SELECT ").Selected(key).Append(" FROM ").Table(key.Table);
        var states = new List<ObjectState>();
        database.Query(sql.Append(" WHERE ").Equal(column, target.Key.Value), null, reader =>
        {
            if (tracker.Known(table, ObjectId.From(Values.Read(key, reader, 0))) is ObjectState state && plan.Survives(state))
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
            throw new ConcurrencyException(
                $"Someone else has changed or deleted {state.Describe()} since it was loaded, so nothing was saved. " +
                "Refresh it, make the change again, and save.",
                state.Target);
        }
    }
}
