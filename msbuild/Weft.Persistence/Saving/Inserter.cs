using System.Globalization;
using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;

namespace Weft.Persistence.Saving;

/// <summary>Inserts the rows of one transaction, and gives each object its key. Neighbours of one class share a command.</summary>
internal sealed class Inserter(Database database, SavePlan plan, Batching batching, Mode mode)
{
    private readonly Dictionary<(ClassMap Class, bool HasKey), InsertBatch> batches = [];
    private readonly List<(ObjectState Source, Reference Reference, ObjectState Target)> cyclic = [];

    /// <summary>The values that members have for columns which the database has filled.</summary>
    private readonly List<(ObjectState State, Column[] Columns, object?[] Row)> overriding = [];

    /// <summary>The objects in the batch, if they have no keys yet.</summary>
    private readonly List<ObjectState> waiting = [];
    private InsertBatch? batch;
    private (ClassMap? Class, bool HasKey) batchKind;

    /// <summary>The last key that was generated, where the following numbers are this transaction's for the taking.</summary>
    private (Table? Table, long Key) counter;

    public async Task Run(IEnumerable<ObjectState> states)
    {
        List<ObjectState> ordered = Dependencies.TargetsFirst(states, NewTarget);
        if (batching.IsAllowed)
        {
            ordered = Dependencies.ByTable(ordered, NewTarget, batching);
        }

        for (int next = 0; next < ordered.Count;)
        {
            int known = cyclic.Count;
            next = Gather(ordered, next);
            for (; known < cyclic.Count; known++)
            {
                await CheckCanWait(cyclic[known].Reference);
            }

            await Flush();
        }

        foreach ((ObjectState source, Reference reference, ObjectState target) in cyclic)
        {
            object?[] row = Row(source);
            source.Class.Table.Key.Put(source.Key, row);
            RowChecks.CheckLeadsTo(source, reference, row, target.Key);
            await database.SetColumns(source, reference.Columns.Columns.Where(column => !column.IsKey), row, mode);
        }

        foreach ((ObjectState state, Column[] columns, object?[] row) in overriding)
        {
            await database.SetColumns(state, columns, row, mode);
        }
    }

    private ObjectState? NewTarget(ObjectState source, Reference reference) =>
        plan.TargetOf(source, reference) is { IsNew: true } target ? target : null;

    private async Task CheckCanWait(Reference reference)
    {
        if (reference.IsRequired && !await plan.Rules.IsNullable(reference, mode))
        {
            throw Cycle(reference);
        }
    }

    /// <summary>Fills a batch, and returns the place of the first object that must wait for the next.</summary>
    private int Gather(List<ObjectState> states, int start)
    {
        int next = start;
        do
        {
            ObjectState state = states[next];
            if (waiting.Count > 0 && LacksTargetKey(state))
            {
                break;
            }

            ObjectId own = ChooseKey(state);
            (ClassMap, bool) kind = (state.Class, !own.IsEmpty || counter.Table == state.Class.Table);
            if (next == start)
            {
                (batch, batchKind) = (BatchFor(kind.Item1, kind.Item2), kind);
            }
            else if (kind != batchKind)
            {
                break;
            }

            Add(state, own);
        }
        while (++next < states.Count && !batch!.IsFull);
        return next;
    }

    private bool LacksTargetKey(ObjectState state)
    {
        foreach (Reference reference in state.Class.References)
        {
            if (plan.TargetOf(state, reference) is { Key.IsEmpty: true })
            {
                return true;
            }
        }

        return false;
    }

    private void Add(ObjectState state, ObjectId own)
    {
        (ClassMap map, Table table) = (state.Class, state.Class.Table);
        if (batchKind.HasKey)
        {
            counter = own.IsEmpty ? (table, counter.Key + 1) : default;
            SetKey(state, own.IsEmpty ? counter.Key : own);
        }
        else
        {
            waiting.Add(state);
        }

        object?[] row = Row(state);
        table.Key.Put(state.Key, row);
        foreach (Reference reference in map.References)
        {
            CheckTarget(state, reference, row);
        }

        foreach (Column column in map.Checked)
        {
            RowChecks.Check(state, column, row[column.Ordinal]);
        }

        if (map.Filled.Length > 0)
        {
            NoteOverriding(state, row);
        }

        if (table.Tag is Column tag)
        {
            row[tag.Ordinal] = map.Tag;
        }

        batch!.Add(row);
    }

    /// <summary>With the keys of the targets that have one by now.</summary>
    private object?[] Row(ObjectState state)
    {
        object?[] row = state.Tracker.ScratchRow(state.Class.Table.Columns.Count);
        foreach (DataMember member in state.Class.Data)
        {
            member.Flatten(state.Read(member), row);
        }

        foreach (Reference reference in state.Class.References)
        {
            reference.Put(state, plan.TargetOf(state, reference)?.Key ?? default, row);
        }

        return row;
    }

    private void CheckTarget(ObjectState state, Reference reference, object?[] row)
    {
        ObjectState? target = plan.TargetOf(state, reference);
        if (target is null)
        {
            if (reference.IsNotNull)
            {
                throw RowChecks.Missing(state, reference.Purpose);
            }
        }
        else if (target.Key.IsEmpty)
        {
            cyclic.Add((state, reference, target));
        }
        else if (reference.Members is not null || reference.IsInKey)
        {
            RowChecks.CheckLeadsTo(state, reference, row, target.Key);

            // A member that holds another key than the target's was not meant to be overwritten.
            object?[] held = (object?[])row.Clone();
            foreach (ScalarMember member in reference.Members?.Members.Where(it => !it.IsUnset(it.StoredValue(state))) ?? [])
            {
                member.Flatten(state.Read(member), held);
            }

            RowChecks.CheckLeadsTo(state, reference, held, target.Key);
        }
    }

    private static PersistenceException Cycle(Reference reference) => new(
        $"New objects refer to each other in a cycle through {reference.Purpose}, whose column is NOT NULL, so none can be " +
        "inserted first. Nothing was saved. Make a reference in the cycle nullable.");

    private void NoteOverriding(ObjectState state, object?[] row)
    {
        Column[] given = Array.FindAll(state.Class.Columns, it => it is { Source: ValueSource.Insert, Member: ScalarMember own } && !own.IsUnset(row[it.Ordinal]));
        if (given.Length > 0)
        {
            overriding.Add((state, given, (object?[])row.Clone()));
        }
    }

    private async Task Flush()
    {
        List<long> keys = await batch!.Flush(mode);
        for (int index = 0; index < waiting.Count; index++)
        {
            SetKey(waiting[index], keys[index]);
            counter = database.Dialect.HasOneWriter ? (waiting[index].Class.Table, keys[index]) : default;
        }

        waiting.Clear();
    }

    private InsertBatch BatchFor(ClassMap map, bool hasKey)
    {
        if (!batches.TryGetValue((map, hasKey), out InsertBatch? found))
        {
            Table table = map.Table;
            Column[] own = Array.FindAll(map.Columns, column => column.Source == ValueSource.Member);
            Column[] columns = table.Tag is Column tag ? [tag, .. own] : own;
            int mostRows = batching.IsAllowed && (hasKey || !database.Dialect.HasOneWriter) ? int.MaxValue : 1;
            found = new InsertBatch(database, table, hasKey ? [.. table.Key.Columns, .. columns] : columns, mostRows) { Generated = hasKey ? null : table.Key.Single };
            batches.Add((map, hasKey), found);
        }

        return found;
    }

    /// <summary>Empty if the database is to choose.</summary>
    private ObjectId ChooseKey(ObjectState state)
    {
        Table table = state.Class.Table;
        ObjectId own = plan.OwnKey(state);
        if (own.IsEmpty && !table.IsKeyGenerated)
        {
            Reference? cycle = Array.Find(state.Class.KeyReferences, it => it.NeedsTarget && plan.TargetOf(state, it) is { Key.IsEmpty: true });
            IEnumerable<string> parts = table.Key.Columns.Select(column => column.Member?.Path ?? column.References[0].Purpose).Distinct();
            throw cycle is not null ? Cycle(cycle) : new PersistenceException($"The key {string.Join(" or ", parts)} of a new object is null. Give it a value.");
        }

        return own.IsEmpty && table.Key.Single!.Kind == ValueKind.Guid ? Guid.NewGuid() : own;
    }

    private static void SetKey(ObjectState state, ObjectId key)
    {
        // Too large a key must fail while the transaction can still be rolled back.
        if (state.Class.Table.Key.Single is { Kind: ValueKind.Integer, Member: ScalarMember member } && !(member.TakesInteger && key.Integer == (int)key.Integer))
        {
            member.FromKey(key.Integer);
        }

        state.Key = key;
    }
}
