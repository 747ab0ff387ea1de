using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;
using Weft.Persistence.Tracking;

namespace Weft.Persistence.Saving;

/// <summary>Deletes the rows of one transaction. The database says which rows refer to each, so no other loaded object is looked at.</summary>
internal sealed class Deleter(Tracker tracker, SavePlan plan, SideEffects effects, Batching batching, Mode mode)
{
    private readonly Database database = tracker.Database;
    private readonly DeleteRules rules = plan.Rules;
    private readonly Stack<ObjectState> pending = new();
    private readonly Dictionary<(ObjectState Owner, ListMember List), HashSet<ObjectState>> takenOut = [];
    private bool areVersionsChecked;

    /// <summary>The loaded objects whose reference was to a deleted one.</summary>
    public List<(ObjectState Source, Reference Reference)> Cleared { get; } = [];

    /// <summary>The loaded objects whose list held a deleted one.</summary>
    public List<(ObjectState Owner, ListMember List, ObjectState Item)> Unlinked { get; } = [];

    public async Task Run()
    {
        bool joins = batching.IsAllowed && !database.Dialect.HasOneWriter;
        List<ObjectState> ordered = Dependencies.TargetsFirst(plan.Doomed.Where(state => !state.IsNew), DoomedTarget);
        (joins ? Dependencies.ByTable(ordered, DoomedTarget, batching) : ordered).ForEach(pending.Push);
        if (pending.Any(state => effects.MayDelete(state.Class.Table)))
        {
            await CheckVersions();
        }

        while (pending.Count > 0)
        {
            Table table = pending.Peek().Class.Table;
            List<ObjectState> next = [.. pending.TakeWhile(state => state.Class.Table == table).Take(ManyRows.MostKeys)];
            bool areGone = joins && next.Count >= ManyRows.Fewest && !areVersionsChecked && await TryDeleteTogether(table, next);
            foreach (ObjectState state in next)
            {
                await (areGone ? Task.CompletedTask : Delete(state));
                pending.Pop();
            }
        }
    }

    private ObjectState? DoomedTarget(ObjectState source, Reference reference) =>
        reference.StoredTarget(source) is ObjectState target && !plan.Survives(target) ? target : null;

    /// <summary>For rows to which nothing refers any more, so that no rule applies.</summary>
    private async Task<bool> TryDeleteTogether(Table table, List<ObjectState> states)
    {
        foreach (KeyColumns columns in table.Referrers.Select(it => it.Columns).Concat(table.Links.Select(link => link.Near)).Where(it => !it.Table.IsReadOnly))
        {
            if (await database.HasRow(database.Sql().Append("SELECT 1 FROM ").Table(columns.Table).WhereAmong(columns, states).Append(" LIMIT 1").AsOfNow(), mode))
            {
                return false;
            }
        }

        batching.HasReordered = true;
        if (!await database.TryLock(states, mode))
        {
            return false;
        }

        await database.WriteLocked(database.Sql().Append("DELETE FROM ").Table(table).WhereAmong(table.Key, states), states.Count, mode);
        return true;
    }

    private async Task Delete(ObjectState state)
    {
        Table table = state.Class.Table;
        foreach (Reference reference in DeleteRules.ReferencesTo(state))
        {
            await Release(reference, state);
        }

        foreach (LinkSide link in table.Links)
        {
            await Unlink(link, state);
        }

        int rows = await database.Execute(database.Sql().Append("DELETE FROM ").Table(table).WhereCurrent(state), mode);
        if (rows != 0 || !areVersionsChecked || await database.Exists(state, mode))
        {
            await SingleRow.Expect(rows, state, mode);
        }
    }

    /// <summary>Comes before a delete that may take other doomed rows with it, whose own statements then show nothing.</summary>
    private async Task CheckVersions()
    {
        foreach (ObjectState state in areVersionsChecked ? [] : pending)
        {
            await SingleRow.Expect(await database.Count(state, SingleRow.WhereCurrent, mode), state, mode);
        }

        areVersionsChecked = true;
    }

    private async Task Release(Reference reference, ObjectState target)
    {
        Table sources = reference.Owner.Table;
        List<Referrer> referrers = await Referring(reference.Columns, target, sources.Key, sources);
        List<Referrer> survivors = referrers.FindAll(it => it.State is null || plan.Survives(it.State));

        // A child that the owner's list lacks has come from someone else, and would be left without an owner.
        if (reference.Inverse is { IsOwned: true } list
            && survivors.Select(it => it.State).Except(list.Stored(target).Select(entry => entry.Item)).Any())
        {
            throw ConcurrencyException.Over(target);
        }

        List<Referrer> staying = survivors.FindAll(it => it.State is null || !plan.Targets.ContainsKey((it.State, reference)));
        if (staying.Count > 0)
        {
            await CheckMayStay(reference, staying[0], target);
        }

        if (staying.Count == 0 || rules.IsLeftToDatabase(reference))
        {
            foreach (Referrer leaving in referrers.Except(staying))
            {
                await StepAside(reference, leaving.State!, target);
            }

            return;
        }

        SqlText sql = database.Sql().Append("UPDATE ").Table(sources).Append(" SET ");
        sql.Each(reference.Clearable, ", ", column => sql.Name(column.Name).Append(" = NULL"));
        if (await database.Execute(sql.Append(" WHERE ").Equal(reference.Columns, target.Key), mode) > referrers.Count)
        {
            throw ConcurrencyException.Over(target);
        }

        Cleared.AddRange(staying.Select(it => it.State).OfType<ObjectState>().Select(source => (source, reference)));
    }

    private async Task CheckMayStay(Reference reference, Referrer source, ObjectState target)
    {
        OnDelete rule = rules.Of(reference);
        if (rule == OnDelete.Cascade)
        {
            // The plan dooms all such rows, so this one has come since.
            throw ConcurrencyException.Over(target);
        }

        if (rule != OnDelete.SetDefault || await database.Catalog.Find(reference.Columns.Columns.Last(), mode) is not { HasDefault: true })
        {
            await rules.CheckCanLose(reference, $"{reference.Owner.Name} {source.Key}", target, mode);
        }
    }

    /// <summary>For a row that this save is yet to delete, or to point elsewhere.</summary>
    private async Task StepAside(Reference reference, ObjectState source, ObjectState target)
    {
        // MariaDB minds even a row's reference to itself.
        if (source == target && database.Dialect is not MariaDbDialect)
        {
            return;
        }

        if (await rules.IsNullable(reference, mode))
        {
            await database.SetReference(source, reference, null, mode);
        }
        else if (rules.Declared(reference) == OnDelete.Cascade)
        {
            if (plan.Survives(source))
            {
                throw DeleteRules.Refusal(
                    target,
                    $"a key is reused, so the delete must come first, and it would cascade to {source.Describe()}",
                    "Save the change of that object before the new one with the old key");
            }

            await CheckVersions();
        }
    }

    private async Task Unlink(LinkSide link, ObjectState state)
    {
        Table table = state.Class.Table;
        bool isRestricted = rules.Of(link, table) == OnDelete.Restrict;
        ListMember? opposite = link.Opposite.List;
        if (opposite is not null || isRestricted)
        {
            Table others = opposite?.Owner.Table ?? link.List!.Item.Table;
            foreach (Referrer other in (await Referring(link.Near, state, link.Far, others)).Where(it => it.State is null || plan.Survives(it.State)))
            {
                if (isRestricted && !WasTakenOut(state, link.List, other.State) && !WasTakenOut(other.State, opposite, state))
                {
                    throw DeleteRules.Refusal(
                        state,
                        $"{link.Purpose} links it to {others.Classes[0].Name} {other.Key}, and " +
                        (link.Rule is null ? $"the foreign key of {link.Near.Describe()} is ON DELETE RESTRICT" : "its OnDelete is Restrict"),
                        "Remove the link");
                }

                if (opposite is not null && other.State is not null)
                {
                    Unlinked.Add((other.State, opposite, state));
                }
            }
        }

        if (!rules.IsLeftToDatabase(link, table))
        {
            await database.Execute(database.Sql().Append("DELETE FROM ").Table(link.Table).Append(" WHERE ").Equal(link.Near, state.Key), mode);
        }
    }

    private bool WasTakenOut(ObjectState? owner, ListMember? list, ObjectState? item)
    {
        if (owner is null || list is null || item is null || !list.Owner.Type.IsInstanceOfType(owner.Target))
        {
            return false;
        }

        if (!takenOut.TryGetValue((owner, list), out HashSet<ObjectState>? items))
        {
            takenOut.Add((owner, list), items = [.. list.TakenOut(owner)]);
        }

        return items.Contains(item);
    }

    /// <summary>A query of its own, because ODBC gives no reader for a RETURNING clause that meets no row.</summary>
    private async Task<List<Referrer>> Referring(KeyColumns columns, ObjectState target, KeyColumns key, Table table)
    {
        SqlText sql = database.Sql().Append("SELECT ").Selected(key).Append(" FROM ").Table(key.Table);
        var ids = new List<ObjectId>();
        await database.Query(sql.Append(" WHERE ").Equal(columns, target.Key).AsOfNow(), null, row => ids.Add(key.Read(row, 0)), mode);
        return ids.ConvertAll(id => new Referrer(id, tracker.Known(table, id)));
    }

    private sealed class Referrer(ObjectId key, ObjectState? state)
    {
        public ObjectId Key => key;

        /// <summary>Null if the row is not loaded.</summary>
        public ObjectState? State => state;
    }
}
