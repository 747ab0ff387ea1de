using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;
using Weft.Persistence.Tracking;

namespace Weft.Persistence.Saving;

/// <summary>Runs the statements of a plan, and notes what <see cref="Settlement"/> must do after the commit.</summary>
internal sealed class RowWriter(Tracker tracker, SavePlan plan, SideEffects effects, Batching batching, Mode mode)
{
    private readonly Database database = tracker.Database;

    public Updater Updater { get; } = new(tracker, plan, batching, mode);

    public Deleter Deleter { get; } = new(tracker, plan, effects, batching, mode);

    /// <summary>Whether all that can still fail is the commit, which must not be tried twice.</summary>
    public bool HasWritten { get; private set; }

    public async Task Write()
    {
        List<ListChange> links = plan.Lists.FindAll(it => it.List.Link is not null && plan.Survives(it.Owner));
        await CheckTargetsExist(links);

        // Deleting first frees keys and unique values, but should wait for rows that move away from a deleted one.
        bool deletesFirst = plan.Doomed.Count > 0
            && (!(plan.Targets.Keys.Any(LeavesDoomed) || tracker.Queue.Exists(effects.MustPrecede)) || tracker.Queue.Exists(ReusesKey));
        if (deletesFirst)
        {
            await Deleter.Run();
        }

        var touched = new HashSet<ObjectState>(links
            .Where(change => change.List.Link!.Position is not null && change.Added.Count + change.Removed.Count > 0)
            .Select(change => change.Owner));

        // A supplied version guards the whole save, or two clients with one ETag could both change an order's lines.
        touched.UnionWith(tracker.Queue.Count > 1 || plan.Lists.Count > 0 ? tracker.Queue.Where(HasExpectedVersion) : []);

        // An update can free a unique value for an insert, so only those that need a new key wait.
        ILookup<bool, ObjectState> updates = tracker.Queue.Where(state => !state.IsNew && plan.Survives(state))
            .ToLookup(state => state.Class.References.Any(reference => plan.TargetOf(state, reference) is { IsNew: true }));
        await Updater.Run(updates[false], touched);
        await new Inserter(database, plan, batching, mode).Run(tracker.Queue.Where(state => state.IsNew && plan.Survives(state)));
        await Updater.Run(updates[true], touched);
        await WriteLinks(links);
        if (!deletesFirst)
        {
            await Deleter.Run();
        }

        await effects.Read();
        await effects.ReadFilled(Updater.Updated);
        HasWritten = true;
    }

    private bool HasExpectedVersion(ObjectState state) => state is { IsNew: false, Class.Table.Version: Column version }
        && (tracker.ExpectedVersions.ContainsKey(state) || (version.Member is ScalarMember member && state[member].IsChanged));

    private bool LeavesDoomed((ObjectState Source, Reference Reference) change) =>
        plan.Survives(change.Source) && change.Reference.StoredTarget(change.Source) is ObjectState old && !plan.Survives(old);

    private bool ReusesKey(ObjectState state) => state.IsNew
        && tracker.Known(state.Class.Table, plan.OwnKey(state)) is ObjectState old && !plan.Survives(old);

    /// <summary>SQLite checks foreign keys only if it is asked to, and no database's error names the object.</summary>
    private async Task CheckTargetsExist(List<ListChange> links)
    {
        IEnumerable<ObjectState?> linked = links.SelectMany(it => it.Added.SelectMany(entry => new[] { it.Owner, entry.Item }));
        foreach (List<ObjectState> targets in plan.Targets.Values.Concat(linked).OfType<ObjectState>()
            .Where(target => !target.IsNew && plan.Survives(target)).Distinct()
            .GroupBy(target => target.Class.Table).SelectMany(table => table.ToList().Portions(ManyRows.MostKeys)))
        {
            KeyColumns key = targets[0].Class.Table.Key;
            var found = new HashSet<ObjectId>();
            SqlText sql = database.Sql().Append("SELECT ").Selected(key).Append(" FROM ").Table(key.Table).WhereAmong(key, targets);
            await database.Query(sql, null, row => found.Add(key.Read(row, 0)), mode);
            foreach (ObjectState target in targets.Where(target => !found.Contains(target.Key)))
            {
                // The database may take another spelling for the same key.
                if (!await database.Exists(target, mode))
                {
                    throw ConcurrencyException.Over(target);
                }
            }
        }
    }

    private async Task WriteLinks(List<ListChange> changes)
    {
        foreach (ListChange change in changes)
        {
            await RemoveLinks(change, change.List.Link!);
        }

        foreach (IGrouping<SqlTable, ListChange> table in changes.GroupBy(change => change.List.Link!.Table))
        {
            await AddLinks(table.Key, table);
        }
    }

    private async Task AddLinks(SqlTable table, IEnumerable<ListChange> changes)
    {
        // Someone else may have made the same link, which no version shows.
        var batch = new InsertBatch(database, table, [.. table.Columns], int.MaxValue) { SkipsDuplicates = changes.First().List.Link!.Position is null };
        var row = new object?[table.Columns.Count];

        // Both sides of a relation may have been edited alike.
        var added = new HashSet<(ObjectState, ObjectState)>();
        foreach (ListChange change in changes)
        {
            LinkSide link = change.List.Link!;
            foreach (ListEntry entry in change.Added.Where(entry => plan.Survives(entry.Item)))
            {
                if (link.Opposite.List is not null && !added.Add(link.IsReversed ? (entry.Item, change.Owner) : (change.Owner, entry.Item)))
                {
                    continue;
                }

                link.Near.Put(change.Owner.Key, row);
                link.Far.Put(entry.Item.Key, row);
                if (link.Position is Column position)
                {
                    row[position.Ordinal] = entry.Position;
                }

                batch.Add(row);
                await (batch.IsFull ? batch.Flush(mode) : Task.CompletedTask);
            }
        }

        await batch.Flush(mode);
    }

    private async Task RemoveLinks(ListChange change, LinkSide link)
    {
        // A table without a key can hold a link twice, and the list then shows it twice.
        foreach (IGrouping<(ObjectState Item, long Position), ListEntry> same in change.Removed.GroupBy(it => (it.Item, it.Position)))
        {
            (ObjectState item, long place) = same.Key;
            SqlText sql = database.Sql().Append("DELETE FROM ").Table(link.Table)
                .Append(" WHERE ").Equal(link.Near, change.Owner.Key).Append(" AND ").Equal(link.Far, item.Key);
            if (link.Position is Column position)
            {
                // A position that is NULL loads as zero.
                _ = place == 0 ? sql.Append(" AND COALESCE(").Column(position).Append(", 0) = 0") : sql.Append(" AND ").Equal(position, place);
            }

            // A link that is gone from a set is as it should be. In an ordered list, it may have moved.
            int rows = await database.Execute(sql, mode);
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
