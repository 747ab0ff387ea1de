using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;
using Weft.Persistence.Saving;
using Weft.Persistence.Sql;

namespace Weft.Persistence.Tracking;

/// <summary>Turns rows into objects. An object that is already loaded stays as it is.</summary>
internal sealed class Loader(Tracker tracker, Database database)
{
    /// <summary>About a thousand rows.</summary>
    private const int BatchesOfLargeLoad = 16;

    public async Task<ObjectState?> Find(ClassMap map, ObjectId key, Mode mode)
    {
        ObjectState? state = tracker.Known(map.Table, key)
            ?? (await LoadStates(map.Table, await ByKey(map.Table, key, mode), mode)).FirstOrDefault();
        return map.Type.IsInstanceOfType(state?.Target) ? state : null;
    }

    /// <summary>Loads the objects that have these keys, with few commands.</summary>
    public async Task LoadKeys(Table table, List<ObjectId> keys, Mode mode)
    {
        foreach (List<ObjectId> portion in keys.Portions(ManyRows.MostKeys))
        {
            await LoadStates(table, await database.Catalog.Compose(() => database.Sql().Select(table).Append(" WHERE ").Among(table.Key, portion), mode), mode);
        }
    }

    public async Task<List<ObjectState>> LoadReferrers(Reference reference, ObjectState target, Mode mode)
    {
        Table table = reference.Owner.Table;
        SqlText sql = await database.Catalog.Compose(
            () => database.Sql().Select(table).Append(" WHERE ").Equal(reference.Columns, target.Key).Append(" ORDER BY ").Columns(table.Key), mode);
        return await LoadStates(table, sql, mode);
    }

    public async Task<List<ListEntry>> LoadList(ObjectState owner, ListMember list, Mode mode)
    {
        if (list.Link is not LinkSide link)
        {
            return (await LoadReferrers(list.Back!, owner, mode)).ConvertAll(item => new ListEntry(item, 0));
        }

        Table table = list.Item.Table;
        Column? position = link.Position;
        SqlText sql = await database.Catalog.Compose(
            () => database.Sql().Select(table, position)
                .Append(" JOIN ").Table(link.Table).Append(" ON ").Equal(link.Far, table.Key)
                .Append(" WHERE ").Equal(link.Near, owner.Key).Append(" ORDER BY ").Columns(position is null ? table.Key : new([position])),
            mode);
        var entries = new List<ListEntry>();
        await Load(table, sql, (item, reader) => entries.Add(new(item, position is null ? 0 : (long?)reader.Read(position, table.Columns.Count) ?? 0)), mode);
        return entries;
    }

    /// <summary>
    /// Runs a statement that starts with <see cref="SqlText.Select"/>. A query that hands out the objects must first await
    /// <see cref="Transactions.Rollbacks.Review"/>, and have each checked there.
    /// </summary>
    public Task Load(Table table, SqlText sql, Action<ObjectState, RowReader> found, Mode mode)
    {
        Dictionary<ObjectId, ObjectState> identities = tracker.Identities(table).ByKey;
        var row = new object?[table.Columns.Count];
        return database.Query(sql, table, Read, mode);

        void Read(RowReader reader)
        {
            ObjectId key = table.Key.Read(reader);
            if (!identities.TryGetValue(key, out ObjectState? state))
            {
                identities.Add(key, state = CreateState(table, key, reader, row));
            }

            found(state, reader);
        }
    }

    /// <summary>The object whose columns stand among others in a row, from <paramref name="first"/> on.</summary>
    public ObjectState LoadAt(Table table, RowReader reader, int first)
    {
        reader.Offset = first;
        Dictionary<ObjectId, ObjectState> identities = tracker.Identities(table).ByKey;
        ObjectId key = table.Key.Read(reader);
        return identities.TryGetValue(key, out ObjectState? state) ? state : identities[key] = CreateState(table, key, reader, new object?[table.Columns.Count]);
    }

    /// <summary>Runs a statement that selects each row at most once.</summary>
    public async Task<List<T>> LoadDistinct<T>(Table table, SqlText sql, Mode mode)
    {
        await tracker.Rollbacks.Review(mode);
        var objects = new List<T>();
        if (tracker.Identities(table).IsEmpty)
        {
            List<Batch> batches = await LoadFirst(table, typeof(T), sql, mode);
            objects.Capacity = batches.Sum(batch => batch.Count);
            batches.ForEach(batch => batch.CopyTo(objects));
        }
        else
        {
            objects.AddRange((await LoadStates(table, sql, mode)).Select(state => (T)tracker.Rollbacks.Checked(state).Target));
        }

        return objects;
    }

    private async Task<List<ObjectState>> LoadStates(Table table, SqlText sql, Mode mode)
    {
        Dictionary<ObjectId, ObjectState> identities = tracker.Identities(table).ByKey;
        (int known, var states) = (identities.Count, new List<ObjectState>());
        await Load(table, sql, (state, _) => states.Add(state), mode);
        if (states.Count < 2 || identities.Count - known == states.Count || new HashSet<ObjectState>(states).Count == states.Count)
        {
            return states;
        }

        throw PersistenceException.SharedKey(table);
    }

    /// <summary>While no object of the table is known, no row needs looking up.</summary>
    private async Task<List<Batch>> LoadFirst(Table table, Type type, SqlText sql, Mode mode)
    {
        var batches = new List<Batch>();
        Batch? batch = null;
        ClassMap? onlyClass = table.Tag is null && !table.Classes[0].IsAbstract ? table.Classes[0] : null;
        var row = new object?[table.Columns.Count];
        (long last, bool areAscending) = (long.MinValue, table.Key.Single?.Kind == ValueKind.Integer);
        await database.Query(sql, table, Read, mode);
        return tracker.Identities(table).TryStart(batches, areAscending) ? batches : throw PersistenceException.SharedKey(table);

        void Read(RowReader reader)
        {
            if (batch is null or { IsFull: true })
            {
                // The declared types cost a command, which SQLite takes amid the rows, and which only a large load earns back.
                if (batches.Count == BatchesOfLargeLoad && database.Dialect.SelectsNumbers && table.Key.Single is { IsPlainInteger: true } only)
                {
                    reader.Counter = database.Catalog.Find(only) is { Origin: ColumnOrigin.Counter } ? only : null;
                }

                batches.Add(batch = new Batch(tracker, table, type, batch));
            }

            ObjectId key = table.Key.Read(reader);
            ClassMap map = onlyClass ?? ReadClass(table, key, reader);
            batch.Add(map, Create(map, key, reader, row), key, ReadVersion(table, reader), reader);
            areAscending &= key.Integer > last;
            last = key.Integer;
        }
    }

    private static long ReadVersion(Table table, RowReader reader) => table.Version is Column column ? reader.ReadVersion(column) : 0;

    private ObjectState CreateState(Table table, ObjectId key, RowReader reader, object?[] row)
    {
        ClassMap map = ReadClass(table, key, reader);
        var state = new ObjectState(tracker, map, Create(map, key, reader, row)) { Key = key, Version = ReadVersion(table, reader) };
        foreach (Reference reference in map.References)
        {
            reference.Start(state, reference.Read(reader));
        }

        return state;
    }

    private static IPersistent Create(ClassMap map, ObjectId key, RowReader reader, object?[] row)
    {
        var target = (IPersistent)map.Factory.Create();
        map.Table.WriteKey(target, key);
        if (map.Table.Version?.Member is not null)
        {
            map.Table.WriteVersion(target, ReadVersion(map.Table, reader));
        }

        reader.Fill(target, map.Loads, row);
        return target;
    }

    /// <summary>The row of a loaded object as it is now; null if it is gone, or of another class.</summary>
    public async Task<(object?[] Row, long Version)?> ReadRow(ObjectState state, Mode mode)
    {
        Table table = state.Class.Table;
        (object?[], long)? found = null;
        await database.Query(await ByKey(table, state.Key, mode), table, Read, mode);
        return found;

        void Read(RowReader reader)
        {
            if (ReadClass(table, state.Key, reader) == state.Class)
            {
                object?[] row = found is null ? new object?[table.Columns.Count] : throw PersistenceException.SharedKey(table);
                table.Key.Put(state.Key, row);
                Array.ForEach(state.Class.Columns, column => row[column.Ordinal] = reader.Read(column));
                found = (row, table.Version is Column version ? reader.ReadVersionStrictly(version) : 0);
            }
        }
    }

    private Task<SqlText> ByKey(Table table, ObjectId key, Mode mode) =>
        database.Catalog.Compose(() => database.Sql().Select(table).Append(" WHERE ").Equal(table.Key, key), mode);

    private static ClassMap ReadClass(Table table, ObjectId key, RowReader reader) =>
        table.ClassOf(table.Tag is null ? null : (string?)reader.Read(table.Tag), key);
}
