using Weft.Persistence.Generated;
using Weft.Persistence.Sql;
using Weft.Persistence.Tracking;

namespace Weft.Persistence.Transactions;

/// <summary>The objects that show a save which the caller has rolled back since. Each is refused until it is refreshed.</summary>
internal sealed class Rollbacks(Tracker tracker)
{
    private readonly HashSet<ObjectState> outdated = [];
    private SaveMark? last;

    public void Note(SaveMark mark, List<ObjectState> inserted, List<ObjectState> changed, List<ObjectState> deleted)
    {
        last = mark;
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
        last is { Undo: not null, HasEnded: true } && !tracker.IsDisposed ? tracker.Database.Unit.Marks.Review(tracker.Database, mode) : Task.CompletedTask;

    public ObjectState Checked(ObjectState state) => outdated.Count > 0 && outdated.Contains(state) ? throw ConcurrencyException.RolledBack(state) : state;

    public void CheckAll()
    {
        if (outdated.Count > 0)
        {
            throw ConcurrencyException.RolledBack(outdated.First());
        }
    }

    public void Forget(ObjectState state) => outdated.Remove(state);
}
