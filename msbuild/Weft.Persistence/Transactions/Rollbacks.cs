using Weft.Persistence.Generated;
using Weft.Persistence.Sql;
using Weft.Persistence.Tracking;

namespace Weft.Persistence.Transactions;

/// <summary>The objects that show a save which the caller has rolled back since. Each is refused until it is refreshed.</summary>
internal sealed class Rollbacks(Tracker tracker)
{
    private readonly HashSet<ObjectState> outdated = [];
    private readonly Queue<SaveMark> marks = new();
    private SaveMark? last;

    /// <summary>Which of the caller's transactions the manager had when it last knew of every rollback.</summary>
    private int reviewedTurn;

    public void Note(SaveMark mark, List<ObjectState> inserted, List<ObjectState> changed, List<ObjectState> deleted)
    {
        while (marks.Count > 0 && marks.Peek().Undo is null)
        {
            marks.Dequeue();
        }

        marks.Enqueue(mark);
        (last, reviewedTurn) = (mark, tracker.Database.Unit.Turn);
        mark.Undo = () =>
        {
            // Another row may get the key.
            foreach (ObjectState state in inserted.Where(state => !state.IsDetached))
            {
                tracker.Identities(state.Class.Table).ByKey.Remove(state.Key);
                state.Key = default;
            }

            foreach (ObjectState state in deleted.Where(state => state.Target.State is null))
            {
                state.Target.State = state;
                tracker.Identities(state.Class.Table).Put(state);
            }

            outdated.UnionWith(inserted.Concat(changed).Concat(deleted).Where(state => !state.IsDetached));
        };
    }

    /// <summary>Before loading. It costs a command only once for each transaction.</summary>
    public Task Review(Mode mode) =>
        last?.Undo is not null && (last.HasEnded || reviewedTurn != tracker.Database.Unit.Turn) ? ReviewMarks(mode) : Task.CompletedTask;

    /// <summary>The connection keeps the marks until their transaction ends, and must not keep a disposed manager's objects.</summary>
    public void Release()
    {
        while (marks.Count > 0)
        {
            marks.Dequeue().Undo = null;
        }
    }

    public ObjectState Checked(ObjectState state) => outdated.Count > 0 && outdated.Contains(state) ? throw ConcurrencyException.RolledBack(state) : state;

    public void CheckAll()
    {
        if (outdated.Count > 0)
        {
            throw ConcurrencyException.RolledBack(outdated.First());
        }
    }

    public void Forget(ObjectState state) => outdated.Remove(state);

    private async Task ReviewMarks(Mode mode)
    {
        await tracker.Database.Unit.Marks.Review(tracker.Database, mode);
        reviewedTurn = tracker.Database.Unit.Turn;
    }
}
