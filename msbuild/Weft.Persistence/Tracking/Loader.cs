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
        Dictionary<ObjectId, ObjectState> identities = tracker.Identities(table);
        var row = new object?[table.Columns.Count];
        database.Query(sql, table, reader =>
        {
            ObjectId key = ReadKey(table, reader, row);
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
        var found = new List<T>();
        if (tracker.Identities(table).Count > 0)
        {
            Load(table, sql, (state, _) => found.Add((T)state.Target));
            return found;
        }

        // An index that grows row by row would cost more than making the objects.
        var row = new object?[table.Columns.Count];
        database.Query(sql, table, reader => found.Add((T)Create(table, ReadKey(table, reader, row), reader, row).Target));
        tracker.StartIdentities(table, found);
        return found;
    }

    private static ObjectId ReadKey(Table table, DbDataReader reader, object?[] row) =>
        ObjectId.From(row[0] = Values.Read(table.Key, reader, 0));

    private static long ReadVersion(Table table, DbDataReader reader) =>
        table.Version is Column version ? (long?)Values.Read(version, reader, version.Ordinal) ?? 0 : 0;

    private ObjectState Create(Table table, ObjectId key, DbDataReader reader, object?[] row)
    {
        ClassMap map = ReadRow(table, key, reader, row);
        var state = new ObjectState(tracker, map, (IPersistent)map.Factory.Create()) { Key = key, Version = ReadVersion(table, reader) };
        Populate(state, row);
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
        if (state.Class.Table.KeyMember is ScalarMember member)
        {
            state.Write(member, Convert.ChangeType(state.Key.Value, member.Type, CultureInfo.InvariantCulture));
        }
    }

    private static void Populate(ObjectState state, object?[] row)
    {
        ClassMap map = state.Class;
        if (map.Table.KeyMember is ScalarMember key && row[0]?.GetType() == key.Type)
        {
            state.Write(key, row[0]);
        }
        else
        {
            WriteKey(state);
        }

        foreach (DataMember member in map.Data)
        {
            state.Write(member, member.Build(row));
        }

        foreach (Reference reference in map.References)
        {
            object? target = row[reference.Column.Ordinal];
            if (target is not null || state.HasSlots)
            {
                state[reference].Stored = target;
            }
        }
    }

    private SqlText ByKey(Table table, ObjectId key) =>
        database.Sql().Select(table).Append(" WHERE ").Equal(table.Key, key.Value);

    private static ClassMap ReadRow(Table table, ObjectId key, DbDataReader reader, object?[] row)
    {
        string? tag = table.Tag is null ? null : (string?)Values.Read(table.Tag, reader, table.Tag.Ordinal);
        ClassMap map = table.ClassOf(tag, key);
        foreach (Column column in map.Columns)
        {
            row[column.Ordinal] = Values.Read(column, reader, column.Ordinal);
        }

        return map;
    }
}
