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
public sealed partial class PersistenceManager : IDisposable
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

    /// <summary>
    /// The caller's transaction, which all commands join and the manager never ends. It is null again once it has ended.
    /// Without it, commands join an ambient <see cref="System.Transactions.TransactionScope"/>.
    /// </summary>
    public DbTransaction? Transaction
    {
        get
        {
            // The caller's own command may be the first of a scope.
            if (!database.IsDisposed && !database.Provider.IsWaiting)
            {
                database.Unit.Join(Mode.Sync).Now();
            }

            return database.Unit.Current;
        }

        set
        {
            database.CheckOpen();
            database.Unit.Given = value;
        }
    }

    /// <summary>Gets the text of each command before it runs, and never its values.</summary>
    public Action<string>? Log
    {
        get => database.Log;
        set => database.Log = value;
    }

    /// <summary>Whether a command that runs often is prepared. Turn it off behind a pooler that loses prepared statements.</summary>
    public bool PreparesCommands
    {
        get => database.Prepares;
        set => database.Prepares = value;
    }

    /// <summary>Creates the missing tables for an assembly's classes. It changes no table that exists.</summary>
    /// <exception cref="PersistenceException">A table that exists lacks a mapped column, or could not take a new row.</exception>
    public void CreateSchema(Assembly assembly) => CreateSchema(assembly, Mode.Sync).Now();

    /// <inheritdoc cref="CreateSchema(Assembly)"/>
    public Task CreateSchemaAsync(Assembly assembly, CancellationToken cancellationToken = default) =>
        CreateSchema(assembly, Mode.Async(cancellationToken));

    /// <summary>Has the next save insert the object and the new objects that its relations lead to. Undoes a delete.</summary>
    public void Add(object item) => (StateOrNull(item) ?? tracker.AddNew(item)).IsDeleted = false;

    /// <summary>
    /// Has the next save delete the object and what it owns, and take them out of all relations. That save fails while a
    /// required reference leads to one of them, and it obeys the ON DELETE rules that the database declares.
    /// </summary>
    public void Delete(object item)
    {
        ObjectState state = StateOf(item);
        state.Class.CheckWritable();
        state.IsDeleted = true;
        tracker.Enqueue(state);
    }

    /// <summary>Writes all changes in one transaction. If it fails, the database and the objects are as before.</summary>
    /// <exception cref="ConcurrencyException">Someone else has changed or deleted one of the rows.</exception>
    /// <exception cref="PersistenceException">An object that is still needed is to be deleted, or a key is not unique.</exception>
    public void Save() => new Save(tracker, Mode.Sync).Run().Now();

    /// <summary>As <see cref="Save"/>. If it is cancelled, the database and the objects are as before.</summary>
    public Task SaveAsync(CancellationToken cancellationToken = default) => new Save(tracker, Mode.Async(cancellationToken)).Run();

    /// <summary>The id of an object that has been loaded or saved.</summary>
    public ObjectId IdOf(object item) => tracker.Rollbacks.Checked(Stored(item)).Key;

    /// <summary>The object with this id, or null if there is none, it is of another class, or it is to be deleted.</summary>
    public T? Find<T>(ObjectId id)
        where T : class => Lookup<T>(id, Mode.Sync).Now();

    /// <inheritdoc cref="Find{T}(ObjectId)"/>
    public Task<T?> FindAsync<T>(ObjectId id, CancellationToken cancellationToken = default)
        where T : class => Lookup<T>(id, Mode.Async(cancellationToken));

    /// <summary>As <see cref="Find{T}(ObjectId)"/>, with the parts that <see cref="ObjectId.Of"/> takes.</summary>
    public T? Find<T>(object key, params object[] furtherParts)
        where T : class => Find<T>(ObjectId.Of([.. key as object[] ?? [key], .. furtherParts]));

    /// <summary>For a key of another type, such as a strongly typed id, or for an array of the parts of one.</summary>
    public Task<T?> FindAsync<T>(object key, CancellationToken cancellationToken = default)
        where T : class => FindAsync<T>(ObjectId.Of(key as object[] ?? [key]), cancellationToken);

    /// <summary>The version of an object's row when it was last loaded or saved, as for an ETag.</summary>
    public long VersionOf(object item) => Versioned(item).Version;

    /// <summary>Has the next save throw <see cref="ConcurrencyException"/> unless the object was loaded in this version.</summary>
    public void ExpectVersion(object item, long version)
    {
        ObjectState state = Versioned(item);
        tracker.ExpectedVersions[state] = version;
        tracker.Enqueue(state);
    }

    /// <summary>Loads a relation, as in <c>LoadAsync(order, it => it.Lines)</c>, so that reading it does not block.</summary>
    public Task LoadAsync<T, TRelated>(T item, Expression<Func<T, TRelated>> relation, CancellationToken cancellationToken = default)
        where T : class
    {
        ObjectState state = StateOf(item);
        Member member = state.Class.RelationIn(relation ?? throw new ArgumentNullException(nameof(relation))) ?? throw new ArgumentException(
            $"'{relation}' names no [Relation] of {state.Class.Name}, nor a property that only returns one.", nameof(relation));
        return state.IsNew ? Task.CompletedTask : member.LoadRelation(state, Mode.Async(cancellationToken));
    }

    /// <summary>The stored objects of a class and of those derived from it, or those that meet a condition.</summary>
    public Query<T> Query<T>(Expression<Func<T, bool>>? condition = null)
        where T : class => condition is null ? Start<T>(null, []) : Start<T>(null, []).Where(condition);

    /// <summary>Loads an object again, and so gives up its unsaved changes.</summary>
    /// <returns>False if its row is gone. The object then no longer has a manager.</returns>
    public bool Refresh(object item) => Refresh(item, Mode.Sync).Now();

    /// <inheritdoc cref="Refresh(object)"/>
    public Task<bool> RefreshAsync(object item, CancellationToken cancellationToken = default) => Refresh(item, Mode.Async(cancellationToken));

    /// <summary>
    /// Ends the manager without saving. Its objects stay usable, but for relations that were never read, and the new ones
    /// can be added to another manager.
    /// </summary>
    public void Dispose()
    {
        tracker.Queue.FindAll(state => state.IsNew).ForEach(tracker.Detach);
        tracker.Queue.Clear();
        tracker.Rollbacks.Release();
        database.Dispose();
    }

    private Task CreateSchema(Assembly assembly, Mode mode) =>
        Schema.Create(database, AssemblyMap.Of(assembly ?? throw new ArgumentNullException(nameof(assembly))), dialect, mode);

    private async Task<T?> Lookup<T>(ObjectId id, Mode mode)
        where T : class
    {
        database.CheckOpen();
        mode.Token.ThrowIfCancellationRequested();
        await tracker.Rollbacks.Review(mode);
        ClassMap map = AssemblyMap.ClassOf(typeof(T));
        ObjectId key = map.Table.Normalize(id);
        ObjectState? state = key.IsEmpty ? null : await tracker.Loader.Find(map, key, mode);

        // MariaDB's usual collations would also find a key in another case.
        return state is not null && (state.Key == key || dialect != SqlDialect.MariaDb) && !tracker.Rollbacks.Checked(state).IsDeleted
            ? (T)state.Target
            : null;
    }

    private async Task<bool> Refresh(object item, Mode mode)
    {
        database.CheckOpen();
        await database.Unit.Marks.Review(database, mode);
        return await new Refresher(tracker, mode).Refresh(Stored(item));
    }

    private ObjectState Versioned(object item) => tracker.Rollbacks.Checked(Stored(item)) is { Class.Table.Version: not null } state
        ? state
        : throw new PersistenceException($"A {item.GetType()} has no version. Give its class a versionColumn in the mapping.");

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
