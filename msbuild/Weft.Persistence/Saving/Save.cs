using System.Data.Common;
using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;
using Weft.Persistence.Tracking;
using Weft.Persistence.Transactions;

namespace Weft.Persistence.Saving;

/// <summary>The steps of one save: plan it, write it, and only then change the objects.</summary>
internal sealed class Save(Tracker tracker, Mode mode)
{
    private readonly Database database = tracker.Database;
    private readonly SavePlan plan = new(tracker, Planning(tracker, mode));

    public async Task Run()
    {
        database.CheckOpen();
        mode.Token.ThrowIfCancellationRequested();
        Mode planning = Planning(tracker, mode);
        await database.Unit.Marks.Review(database, planning);
        tracker.Rollbacks.CheckAll();
        tracker.DetectChanges();
        if (tracker.Queue.Count == 0)
        {
            return;
        }

        var effects = new SideEffects(tracker, plan, mode);
        RowWriter writer;
        SaveMark? mark;
        try
        {
            database.IsSaving = true;
            await database.Unit.JoinForWriting(mode);
            await plan.Make();
            await LearnTables(planning);
            (writer, mark) = await Write(effects, await effects.Foresee(planning));
        }
        catch (Exception failure)
        {
            List<Table> tables = Tables();
            plan.Abandon();
            if (failure is DbException refusal)
            {
                await Schema.Explain(database, tables.SelectMany(table => table.WithLinks), refusal, mode);
            }

            throw;
        }
        finally
        {
            database.IsSaving = false;
        }

        var settlement = new Settlement(tracker, plan, writer);
        List<ObjectState> changed = [];
        if (mark is not null)
        {
            changed.AddRange(writer.Updater.Updated.Concat(plan.Lists.Select(change => change.Owner)));
            changed.AddRange(writer.Deleter.Cleared.Select(it => it.Source).Concat(effects.Changed));
            tracker.Rollbacks.Note(
                mark, tracker.Queue.FindAll(state => state.IsNew && plan.Survives(state)), changed, [.. plan.Doomed.Where(state => !state.IsNew), .. effects.Gone]);
        }

        settlement.Run();
        changed.AddRange(mark is null ? [] : settlement.EditedOwners);
        await effects.Apply();
    }

    /// <summary>A command that is cancelled before the savepoint would cost the caller the whole transaction on PostgreSQL.</summary>
    private static Mode Planning(Tracker tracker, Mode mode) => mode.Token.CanBeCanceled && tracker.Database.Unit.MayBeCallers ? mode.Uncancelled : mode;

    private List<Table> Tables()
    {
        var tables = new HashSet<Table>(plan.Doomed.Select(state => state.Class.Table));
        ClassMap? last = null;
        foreach (ObjectState state in tracker.Queue)
        {
            if (state.Class != last)
            {
                tables.Add((last = state.Class).Table);
            }
        }

        return [.. tables];
    }

    private async Task LearnTables(Mode planning)
    {
        IEnumerable<LinkSide?> links = plan.Lists.Select(change => change.List.Link)
            .Concat(plan.Doomed.Select(state => state.Class.Table).Distinct().SelectMany(table => table.Links));
        foreach (SqlTable table in links.OfType<LinkSide>().Select(link => link.Table).Distinct().Concat(Tables()))
        {
            await database.Catalog.ReadyToWrite(table, planning);
        }
    }

    private async Task<(RowWriter Writer, SaveMark? Mark)> Write(SideEffects effects, bool needsForeignKeys)
    {
        for (var batching = new Batching(isAllowed: true); ; batching = new Batching(isAllowed: false))
        {
            var writer = new RowWriter(tracker, plan, effects, batching, mode);
            try
            {
                return (writer, await (needsForeignKeys
                    ? database.Dialect.WithForeignKeys(database, writer.Write, mode)
                    : database.Unit.Write(writer.Write, mode)));
            }
            catch (DbException) when (batching.HasReordered && !writer.HasWritten && database.Unit.CanTryAgain)
            {
                plan.TakeBackKeys();
            }
        }
    }
}
