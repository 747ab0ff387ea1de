using System.Globalization;
using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;

namespace Weft.Persistence.Saving;

/// <summary>Inserts the rows of one transaction, and gives each object its key. Neighbours of one class share a command.</summary>
internal sealed class Inserter(Database database, SavePlan plan, Batching batching, Mode mode)
{
    private static readonly ObjectId NoGuid = Guid.Empty;

    private readonly Dictionary<(ClassMap Class, bool HasKey), InsertBatch> batches = [];
    private readonly List<(ObjectState Source, Reference Reference, ObjectState Target)> cyclic = [];

    /// <summary>The objects in the batch, if they have no keys yet.</summary>
    private readonly List<ObjectState> waiting = [];
    private InsertBatch? batch;
    private (ClassMap? Class, bool HasKey) batchKind;

    /// <summary>The last key that was generated, where the following numbers are this transaction's for the taking.</summary>
    private (Table? Table, long Key) counter;

    public async Task Run(IEnumerable<ObjectState> states)
    {
        List<ObjectState> ordered = Dependencies.TargetsFirst(states, NewTarget);
        if (plan.Targets.Keys.Any(change => change.Reference.IsRequired))
        {
            // A cycle must be opened where a reference can be null for the time being.
            ordered = Dependencies.TargetsFirst(ordered, (source, reference) => reference.IsRequired ? NewTarget(source, reference) : null);
        }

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
            await database.SetReference(source, reference, target, mode);
        }
    }

    private ObjectState? NewTarget(ObjectState source, Reference reference) =>
        plan.TargetOf(source, reference) is { IsNew: true } target ? target : null;

    private async Task CheckCanWait(Reference reference)
    {
        if (reference.IsRequired && !await plan.Rules.IsNullable(reference.Column, mode))
        {
            throw new PersistenceException(
                $"New objects refer to each other in a cycle through {reference.Path}, whose column is NOT NULL, so none can be " +
                "inserted first. Nothing was saved. Make a reference in the cycle nullable.");
        }
    }

    /// <summary>Fills a batch, and returns the place of the first object that must wait for the next.</summary>
    private int Gather(List<ObjectState> states, int start)
    {
        int next = start;
        do
        {
            ObjectState state = states[next];
            ObjectId own = OwnKey(state);
            (ClassMap, bool) kind = (state.Class, !own.IsEmpty || counter.Table == state.Class.Table);
            if (next == start)
            {
                (batch, batchKind) = (BatchFor(kind.Item1, kind.Item2), kind);
            }
            else if (kind != batchKind || (waiting.Count > 0 && LacksTargetKey(state)))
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
        object?[] row = state.Tracker.ScratchRow(table.Columns.Count);
        if (batchKind.HasKey)
        {
            counter = own.IsEmpty ? (table, counter.Key + 1) : default;
            SetKey(state, own.IsEmpty ? counter.Key : own);
            row[table.Key.Ordinal] = state.Key.Value;
        }
        else
        {
            waiting.Add(state);
        }

        foreach (DataMember member in map.Data)
        {
            member.Flatten(state.Read(member), row);
        }

        foreach (Reference reference in map.References)
        {
            ObjectState? target = plan.TargetOf(state, reference);
            row[reference.Column.Ordinal] = target?.Key.Value;
            if (target is { Key.IsEmpty: true })
            {
                cyclic.Add((state, reference, target));
            }
        }

        if (table.Tag is Column tag)
        {
            row[tag.Ordinal] = map.Tag;
        }

        batch!.Add(row);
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
            Column[] columns = table.Tag is Column tag ? [tag, .. map.Columns] : map.Columns;
            int mostRows = batching.IsAllowed && (hasKey || !database.Dialect.HasOneWriter) ? int.MaxValue : 1;
            found = new InsertBatch(database, table, hasKey ? [table.Key, .. columns] : columns, mostRows) { Generated = hasKey ? null : table.Key };
            batches.Add((map, hasKey), found);
        }

        return found;
    }

    /// <summary>Empty if the database is to choose.</summary>
    private static ObjectId OwnKey(ObjectState state)
    {
        Table table = state.Class.Table;
        ObjectId own = table.KeyMember is null ? default : ObjectId.From(state.Read(table.KeyMember));
        if (!table.IsKeyGenerated || !(own.IsEmpty || own == 0 || own == NoGuid))
        {
            return own.IsEmpty
                ? throw new PersistenceException($"The key {table.KeyMember?.Path} of a new object is null. Give it a value.")
                : own;
        }

        return table.Key.Kind == ValueKind.Guid ? Guid.NewGuid() : default(ObjectId);
    }

    private static void SetKey(ObjectState state, ObjectId key)
    {
        if (state.Class.Table.KeyMember is { Column: { Kind: ValueKind.Integer, Code: not TypeCode.Int64 } } member)
        {
            // Too large a key must fail while the transaction can still be rolled back.
            _ = Convert.ChangeType(key.Value, member.Type, CultureInfo.InvariantCulture);
        }

        state.Key = key;
    }
}
