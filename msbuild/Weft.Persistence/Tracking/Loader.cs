using System.Data.Common;
using System.Globalization;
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
            Load(map.Table, ByKey(map.Table, key), (loaded, _) => state = loaded);
        }

        return map.Type.IsInstanceOfType(state?.Target) ? state : null;
    }

    public List<ListEntry> LoadList(ObjectState owner, ListMember list)
    {
        Table table = list.Item.Table;
        Column? position = list.Link?.Position;
        SqlText sql = database.Sql().Select(table, position);
        if (list.Link is LinkSide link)
        {
            sql.Append(" JOIN ").Table(link.Table).Append(" ON ").Column(link.Far).Append(" = ").Column(table.Key);
        }

        sql.Append(" WHERE ").Equal(list.Link?.Near ?? list.Back!.Column, owner.Key.Value);
        sql.Append(" ORDER BY ").Column(position ?? table.Key);

        var entries = new List<ListEntry>();
        Load(table, sql, (item, reader) => entries.Add(
            new(item, position is null ? 0 : (long?)Values.Read(position, reader, table.Columns.Count) ?? 0)));
        return entries;
    }

    /// <summary>Runs a statement that starts with <see cref="SqlText.Select"/>.</summary>
    private void Load(Table table, SqlText sql, Action<ObjectState, DbDataReader> found)
    {
        Dictionary<ObjectId, ObjectState> identities = tracker.Identities(table).ByKey;
        var row = new object?[table.Columns.Count];
        database.Query(sql, table, reader =>
        {
            ObjectId key = ReadKey(table, reader);
            if (!identities.TryGetValue(key, out ObjectState? state))
            {
                identities.Add(key, state = Create(table, key, reader, row));
            }

            found(state, reader);
        });
    }

    /// <summary>Runs a statement that selects each row at most once.</summary>
    public List<T> LoadDistinct<T>(Table table, SqlText sql)
        where T : class
    {
        var states = new List<ObjectState>();
        IdentityMap identities = tracker.Identities(table);
        if (identities.IsEmpty)
        {
            var row = new object?[table.Columns.Count];
            database.Query(sql, table, reader => states.Add(Create(table, ReadKey(table, reader), reader, row)));
            if (!identities.TryStart(states))
            {
                throw new PersistenceException(
                    $"Several rows have the same value in {table.Key.Describe()}. Map a unique column as the key.");
            }
        }
        else
        {
            Load(table, sql, (state, _) => states.Add(state));
        }

        return states.ConvertAll(state => (T)state.Target);
    }

    private static ObjectId ReadKey(Table table, DbDataReader reader) =>
        Values.TryReadInteger(table.Key, reader, out long key) ? key : ObjectId.From(Values.Read(table.Key, reader, 0));

    private static long ReadVersion(Table table, DbDataReader reader) => table.Version switch
    {
        null => 0,
        Column column when Values.TryReadInteger(column, reader, out long version) => version,
        Column column => (long?)Values.Read(column, reader, column.Ordinal) ?? 0,
    };

    private ObjectState Create(Table table, ObjectId key, DbDataReader reader, object?[] row)
    {
        ClassMap map = ReadClass(table, key, reader);
        var state = new ObjectState(tracker, map, (IPersistent)map.Factory.Create()) { Key = key, Version = ReadVersion(table, reader) };
        WriteKey(state);
        foreach (DataMember member in map.Data)
        {
            member.Load(state, reader, row);
        }

        foreach (Reference reference in map.References)
        {
            if (Values.Read(reference.Column, reader, reference.Column.Ordinal) is object target)
            {
                state[reference].Stored = target;
            }
        }

        return state;
    }

    /// <summary>Gives up all changes to an object. Returns false if its row is gone.</summary>
    public bool Reload(ObjectState state)
    {
        Table table = state.Class.Table;
        var row = new object?[table.Columns.Count];
        long? version = null;
        database.Query(ByKey(table, state.Key), table, it => version = ReadRow(table, state.Key, it, row) == state.Class ? ReadVersion(table, it) : null);
        if (version is null)
        {
            return false;
        }

        Populate(state, row);
        (state.Version, state.IsDeleted) = (version.Value, false);
        foreach (Member member in state.Class.Fields)
        {
            state[member].IsChanged = false;
            if (member is ListMember list && state[member].IsLoaded)
            {
                List<ListEntry> entries = LoadList(state, list);
                list.Fill(state, entries.Select(entry => entry.Item.Target));
                list.SetStored(state, entries);
            }
            else if (member is Reference && state[member].IsLoaded)
            {
                state[member].IsLoaded = false;
                member.Expose(state);
            }
            else if (state[member].IsWatched)
            {
                member.Remember(state);
            }
        }

        return true;
    }

    public static void WriteKey(ObjectState state)
    {
        ScalarMember? member = state.Class.Table.KeyMember;
        if (member is { TakesInteger: true })
        {
            state.Target.WriteInteger(member.Field, state.Key.Integer);
        }
        else if (member is not null)
        {
            state.Write(member, Convert.ChangeType(state.Key.Value, member.Type, CultureInfo.InvariantCulture));
        }
    }

    private static void Populate(ObjectState state, object?[] row)
    {
        ClassMap map = state.Class;
        WriteKey(state);
        foreach (DataMember member in map.Data)
        {
            state.Write(member, member.Build(row));
        }

        foreach (Reference reference in map.References)
        {
            state[reference].Stored = row[reference.Column.Ordinal];
        }
    }

    private SqlText ByKey(Table table, ObjectId key) =>
        database.Sql().Select(table).Append(" WHERE ").Equal(table.Key, key.Value);

    private static ClassMap ReadClass(Table table, ObjectId key, DbDataReader reader) =>
        table.ClassOf(table.Tag is null ? null : (string?)Values.Read(table.Tag, reader, table.Tag.Ordinal), key);

    /// <summary>Reads all values before any is used, so that a bad one leaves an existing object as it is.</summary>
    private static ClassMap ReadRow(Table table, ObjectId key, DbDataReader reader, object?[] row)
    {
        ClassMap map = ReadClass(table, key, reader);
        foreach (Column column in map.Columns)
        {
            row[column.Ordinal] = Values.Read(column, reader, column.Ordinal);
        }

        return map;
    }
}
