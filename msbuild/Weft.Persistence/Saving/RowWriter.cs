using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;
using Weft.Persistence.Tracking;

namespace Weft.Persistence.Saving;

/// <summary>Runs the statements of a plan, and notes what <see cref="Settlement"/> must do after the commit.</summary>
internal sealed class RowWriter(Tracker tracker, SavePlan plan, SideEffects effects)
{
    private readonly Database database = tracker.Database;

    public List<ObjectState> Updated { get; } = [];

    public Deleter Deleter { get; } = new(tracker, plan, effects);

    public void Write()
    {
        List<ListChange> links = plan.Lists.FindAll(it => it.List.Link is not null && plan.Survives(it.Owner));
        CheckTargetsExist(links);

        // Deleting first frees keys and unique values, but should wait for rows that move away from a deleted one.
        bool deletesFirst = plan.Doomed.Count > 0
            && (!(plan.Targets.Keys.Any(LeavesDoomed) || tracker.Queue.Exists(effects.MustPrecede)) || tracker.Queue.Exists(ReusesKey));
        if (deletesFirst)
        {
            Deleter.Run();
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
            Deleter.Run();
        }

        effects.Read();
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
            if (!database.Exists(target))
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
        SingleRow.Expect(database.Execute(sql.WhereCurrent(state)), state);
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
            RemoveLinks(change, link);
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
                insert.Bind(link.Near.Ordinal, change.Owner.Key.Value);
                insert.Bind(link.Far.Ordinal, entry.Item.Key.Value);
                if (link.Position is Column position)
                {
                    insert.Bind(position.Ordinal, entry.Position);
                }

                insert.Command.ExecuteNonQuery();
            }
        }
    }

    private void RemoveLinks(ListChange change, LinkSide link)
    {
        // A table without a key can hold a link twice, and the list then shows it twice.
        foreach (IGrouping<(ObjectState Item, long Position), ListEntry> same in change.Removed.GroupBy(it => (it.Item, it.Position)))
        {
            (ObjectState item, long place) = same.Key;
            SqlText sql = database.Sql().Append("DELETE FROM ").Table(link.Table)
                .Append(" WHERE ").Equal(link.Near, change.Owner.Key.Value).Append(" AND ").Equal(link.Far, item.Key.Value);
            if (link.Position is Column position)
            {
                // A position that is NULL loads as zero.
                _ = place == 0 ? sql.Append(" AND COALESCE(").Column(position).Append(", 0) = 0") : sql.Append(" AND ").Equal(position, place);
            }

            // A link that is gone from a set is as it should be. In an ordered list, it may have moved.
            int rows = database.Execute(sql);
            bool mayBeGone = link.Position is null || item.IsDetached || !plan.Survives(item);
            if (rows > same.Count())
            {
                throw new PersistenceException(
                    $"The table \"{link.Table.Name}\" has {rows} rows that link {change.Owner.Describe()} to {item.Describe()}, " +
                    $"but {change.List.Name} showed {same.Count()}, so nothing was saved. Refresh the owner, and give the table a key.");
            }

            if (rows < same.Count() && !mayBeGone)
            {
                throw ConcurrencyException.Over(change.Owner);
            }
        }
    }
}
