using System.Data.Common;
using System.Linq.Expressions;
using System.Reflection;
using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;
using Weft.Persistence.Saving;
using Weft.Persistence.Sql;
using Weft.Persistence.Tracking;

namespace Weft.Persistence;

/// <summary>
/// Loads and saves persistent objects, and keeps one object for each row for as long as it lives.
/// A manager and its objects are for one thread at a time.
/// </summary>
public sealed class PersistenceManager : IDisposable
{
    private readonly SqlDialect dialect;
    private readonly Database database;
    private readonly Tracker tracker;

    /// <summary>A closed connection is opened, and closed again with the manager. An open one is left open.</summary>
    public PersistenceManager(DbConnection connection, SqlDialect dialect)
    {
        this.dialect = dialect;
        database = new Database(connection ?? throw new ArgumentNullException(nameof(connection)), dialect);
        tracker = new Tracker(database);
    }

    /// <summary>Creates the missing tables for an assembly's classes. It changes no table that exists.</summary>
    /// <exception cref="PersistenceException">A table that exists lacks a mapped column.</exception>
    public void CreateSchema(Assembly assembly) =>
        Schema.Create(database, AssemblyMap.Of(assembly ?? throw new ArgumentNullException(nameof(assembly))), dialect);

    /// <summary>Has the next save insert the object and the new objects that its relations lead to. Undoes a delete.</summary>
    public void Add(object item) => (StateOrNull(item) ?? tracker.AddNew(item)).IsDeleted = false;

    /// <summary>
    /// Has the next save delete the object and what it owns, and take them out of all relations. That save fails while a
    /// required reference leads to one of them, and it obeys the ON DELETE rules that the database declares.
    /// </summary>
    public void Delete(object item)
    {
        ObjectState state = StateOf(item);
        state.IsDeleted = true;
        tracker.Enqueue(state);
    }

    /// <summary>Writes all changes in one transaction. If it fails, the database and the objects are as before.</summary>
    /// <exception cref="ConcurrencyException">Someone else has changed or deleted one of the rows.</exception>
    /// <exception cref="PersistenceException">An object that is still needed is to be deleted, or a key is not unique.</exception>
    public void Save()
    {
        database.CheckOpen();
        tracker.DetectChanges();
        if (tracker.Queue.Count == 0)
        {
            return;
        }

        var plan = new SavePlan(tracker);
        var effects = new SideEffects(tracker, plan);
        var writer = new RowWriter(tracker, plan, effects);
        try
        {
            plan.Make();
            if (effects.Foresee())
            {
                database.Dialect.WithForeignKeys(database, writer.Write);
            }
            else
            {
                database.InTransaction(writer.Write);
            }
        }
        catch (Exception failure)
        {
            Table[] tables = [.. tracker.Queue.Concat(plan.Doomed).Select(state => state.Class.Table).Distinct()];
            plan.Abandon();
            if (failure is DbException refusal)
            {
                Schema.Explain(database, tables.SelectMany(table => table.WithLinks), refusal);
            }

            throw;
        }

        new Settlement(tracker, plan, writer).Run();
        effects.Apply();
    }

    /// <summary>The id of an object that has been loaded or saved.</summary>
    public ObjectId IdOf(object item) => Stored(item).Key;

    /// <summary>The object with this id, or null if there is none, it is of another class, or it is to be deleted.</summary>
    public T? Find<T>(ObjectId id)
        where T : class
    {
        database.CheckOpen();
        ClassMap map = AssemblyMap.ClassOf(typeof(T));
        ObjectId key = map.Table.Normalize(id);
        return !key.IsEmpty && tracker.Loader.Find(map, key) is { IsDeleted: false } state ? (T)state.Target : null;
    }

    /// <summary>The stored objects of a class and of those derived from it, or those that meet a condition.</summary>
    public Query<T> Query<T>(Expression<Func<T, bool>>? condition = null)
        where T : class => new(tracker, condition);

    /// <summary>Loads an object again, and so gives up its unsaved changes.</summary>
    /// <returns>False if its row is gone. The object then no longer has a manager.</returns>
    public bool Refresh(object item) => new Refresher(tracker).Refresh(Stored(item));

    /// <summary>
    /// Ends the manager without saving. Its objects stay usable, but for relations that were never read, and the new ones
    /// can be added to another manager.
    /// </summary>
    public void Dispose()
    {
        tracker.Queue.FindAll(state => state.IsNew).ForEach(tracker.Detach);
        tracker.Queue.Clear();
        database.Dispose();
    }

    private ObjectState? StateOrNull(object item)
    {
        database.CheckOpen();
        return tracker.StateOf(item ?? throw new ArgumentNullException(nameof(item)));
    }

    private ObjectState StateOf(object item) => StateOrNull(item)
        ?? throw new PersistenceException($"The {item.GetType()} has no manager. Load it, or add and save it, first.");

    private ObjectState Stored(object item) => StateOf(item) is { IsNew: false } state
        ? state
        : throw new PersistenceException($"The {item.GetType()} is new and has no row yet. Call Save first.");
}
