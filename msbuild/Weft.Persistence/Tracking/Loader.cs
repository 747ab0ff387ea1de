using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;

namespace Weft.Persistence.Tracking;

/// <summary>Turns rows into objects. An object that is already loaded stays as it is.</summary>
internal sealed class Loader(Tracker tracker, Database database)
{
    public ObjectState? Find(ClassMap map, ObjectId key)
    {
        ObjectState? state = tracker.Known(map.Table, key);
        if (state is null)
        {
            state = LoadDistinct(map.Table, ByKey(map.Table, key)).FirstOrDefault();
        }

        return map.Type.IsInstanceOfType(state?.Target) ? state : null;
    }

    public List<ObjectState> LoadReferrers(Reference reference, ObjectState target)
    {
        Table table = reference.Owner.Table;
        return LoadDistinct(table, database.Sql().Select(table)
            .Append(" WHERE ").Equal(reference.Column, target.Key.Value).Append(" ORDER BY ").Column(table.Key));
    }

    public List<ListEntry> LoadList(ObjectState owner, ListMember list)
    {
        if (list.Link is not LinkSide link)
        {
            return LoadReferrers(list.Back!, owner).ConvertAll(item => new ListEntry(item, 0));
        }

        Table table = list.Item.Table;
        Column? position = link.Position;
        SqlText sql = database.Sql().Select(table, position);
        sql.Append(" JOIN ").Table(link.Table).Append(" ON ").Column(link.Far).Append(" = ").Column(table.Key);
        sql.Append(" WHERE ").Equal(link.Near, owner.Key.Value);
        sql.Append(" ORDER BY ").Column(position ?? table.Key);

        var entries = new List<ListEntry>();
        Load(table, sql, (item, reader) => entries.Add(
            new(item, position is null ? 0 : (long?)reader.Read(position, table.Columns.Count) ?? 0)));
        return entries;
    }

    /// <summary>Runs a statement that starts with <see cref="SqlText.Select"/>.</summary>
    private void Load(Table table, SqlText sql, Action<ObjectState, RowReader> found)
    {
        Dictionary<ObjectId, ObjectState> identities = tracker.Identities(table).ByKey;
        var row = new object?[table.Columns.Count];
        database.Query(sql, table, reader =>
        {
            ObjectId key = ReadKey(table, reader);
            if (!identities.TryGetValue(key, out ObjectState? state))
            {
                identities.Add(key, state = CreateState(table, key, reader, row));
            }

            found(state, reader);
        });
    }

    /// <summary>Runs a statement that selects each row at most once.</summary>
    public List<T> LoadDistinct<T>(Table table, SqlText sql)
        where T : class
    {
        var objects = new List<T>();
        if (tracker.Identities(table).IsEmpty)
        {
            List<Batch> batches = LoadFirst(table, sql);
            objects.Capacity = batches.Sum(batch => batch.Count);
            batches.ForEach(batch => batch.CopyTo(objects));
        }
        else
        {
            objects.AddRange(LoadDistinct(table, sql).Select(state => (T)state.Target));
        }

        return objects;
    }

    private List<ObjectState> LoadDistinct(Table table, SqlText sql)
    {
        Dictionary<ObjectId, ObjectState> identities = tracker.Identities(table).ByKey;
        (int known, var states) = (identities.Count, new List<ObjectState>());
        Load(table, sql, (state, _) => states.Add(state));
        if (states.Count < 2 || identities.Count - known == states.Count || new HashSet<ObjectState>(states).Count == states.Count)
        {
            return states;
        }

        throw PersistenceException.SharedKey(table);
    }

    /// <summary>While no object of the table is known, no row needs looking up.</summary>
    private List<Batch> LoadFirst(Table table, SqlText sql)
    {
        var batches = new List<Batch>();
        Batch? batch = null;
        var row = new object?[table.Columns.Count];
        (long last, bool areAscending) = (long.MinValue, table.Key.Kind == ValueKind.Integer);
        database.Query(sql, table, reader =>
        {
            if (batch is null or { IsFull: true })
            {
                batches.Add(batch = new Batch(tracker, table, batch));
            }

            ObjectId key = ReadKey(table, reader);
            ClassMap map = ReadClass(table, key, reader);
            batch.Add(map, Create(map, key, reader, row), key, ReadVersion(table, reader), reader);
            areAscending &= key.Integer > last;
            last = key.Integer;
        });
        return tracker.Identities(table).TryStart(batches, areAscending) ? batches : throw PersistenceException.SharedKey(table);
    }

    private static ObjectId ReadKey(Table table, RowReader reader) =>
        reader.TryReadInteger(table.Key, out long key) ? key : ObjectId.From(reader.Read(table.Key));

    private static long ReadVersion(Table table, RowReader reader) => table.Version is Column column ? reader.ReadVersion(column) : 0;

    private ObjectState CreateState(Table table, ObjectId key, RowReader reader, object?[] row)
    {
        ClassMap map = ReadClass(table, key, reader);
        var state = new ObjectState(tracker, map, Create(map, key, reader, row)) { Key = key, Version = ReadVersion(table, reader) };
        foreach (Reference reference in map.References)
        {
            reference.Start(state, reader.Read(reference.Column));
        }

        return state;
    }

    private static IPersistent Create(ClassMap map, ObjectId key, RowReader reader, object?[] row)
    {
        var target = (IPersistent)map.Factory.Create();
        map.Table.WriteKey(target, key);
        foreach (DataMember member in map.Data)
        {
            member.Load(target, reader, row);
        }

        return target;
    }

    /// <summary>The row of a loaded object as it is now; null if it is gone, or of another class.</summary>
    public (object?[] Row, long Version)? ReadRow(ObjectState state)
    {
        Table table = state.Class.Table;
        (object?[], long)? found = null;
        database.Query(ByKey(table, state.Key), table, reader =>
        {
            if (ReadClass(table, state.Key, reader) == state.Class)
            {
                object?[] row = found is null ? new object?[table.Columns.Count] : throw PersistenceException.SharedKey(table);
                Array.ForEach(state.Class.Columns, column => row[column.Ordinal] = reader.Read(column));
                found = (row, table.Version is Column version ? reader.ReadVersionStrictly(version) : 0);
            }
        });
        return found;
    }

    private SqlText ByKey(Table table, ObjectId key) =>
        database.Sql().Select(table).Append(" WHERE ").Equal(table.Key, key.Value);

    private static ClassMap ReadClass(Table table, ObjectId key, RowReader reader) =>
        table.ClassOf(table.Tag is null ? null : (string?)reader.Read(table.Tag), key);
}
