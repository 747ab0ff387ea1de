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
    public void Load(Table table, SqlText sql, Action<ObjectState, DbDataReader> found)
    {
        Dictionary<ObjectId, ObjectState> identities = tracker.Identities(table);
        var row = new object?[table.Columns.Count];
        database.Query(sql, table, reader =>
        {
            ObjectId key = ObjectId.From(Values.Read(table.Key, reader, 0));
            if (!identities.TryGetValue(key, out ObjectState? state))
            {
                ClassMap map = ReadRow(table, key, reader, row);
                state = new ObjectState(tracker, map, (IPersistent)map.Factory.Create()) { Key = key };
                Populate(state, row);
                identities.Add(key, state);
            }

            found(state, reader);
        });
    }

    /// <summary>Gives up all changes to an object. Returns false if its row is gone.</summary>
    public bool Reload(ObjectState state)
    {
        Table table = state.Class.Table;
        var row = new object?[table.Columns.Count];
        bool exists = false;
        database.Query(ByKey(table, state.Key), table, it => exists = ReadRow(table, state.Key, it, row) == state.Class);
        if (!exists)
        {
            return false;
        }

        Populate(state, row);
        state.IsDeleted = false;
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
        state.Version = map.Table.Version is Column version ? (long?)row[version.Ordinal] ?? 0 : 0;
        WriteKey(state);
        foreach (DataMember member in map.Data)
        {
            state.Write(member, member.Build(row));
        }

        foreach (Reference reference in map.References)
        {
            object? key = row[reference.Column.Ordinal];
            if (key is not null || state.HasSlots)
            {
                state[reference].Stored = key;
            }
        }
    }

    private SqlText ByKey(Table table, ObjectId key) =>
        database.Sql().Select(table).Append(" WHERE ").Equal(table.Key, key.Value);

    private static ClassMap ReadRow(Table table, ObjectId key, DbDataReader reader, object?[] row)
    {
        if (table.Version is Column version)
        {
            row[version.Ordinal] = Values.Read(version, reader, version.Ordinal);
        }

        string? tag = table.Tag is null ? null : (string?)Values.Read(table.Tag, reader, table.Tag.Ordinal);
        ClassMap map = table.ClassOf(tag, key);
        foreach (Column column in map.Columns)
        {
            row[column.Ordinal] = Values.Read(column, reader, column.Ordinal);
        }

        return map;
    }
}
