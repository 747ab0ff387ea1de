using System.Globalization;
using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;

namespace Weft.Persistence.Saving;

/// <summary>Inserts the rows of one transaction, and gives each object its key.</summary>
internal sealed class Inserter(Database database, SavePlan plan)
{
    private static readonly ObjectId NoGuid = Guid.Empty;

    private readonly Dictionary<ClassMap, Insert> withKey = [];
    private readonly Dictionary<Table, long> lastGenerated = [];

    public void Run(IEnumerable<ObjectState> states)
    {
        var cyclic = new List<(ObjectState Source, Reference Reference, ObjectState Target)>();
        foreach (ObjectState state in Dependencies.TargetsFirst(states, NewTarget))
        {
            ClassMap map = state.Class;
            object?[] row = state.Tracker.ScratchRow(map.Table.Columns.Count);
            foreach (DataMember member in map.Data)
            {
                member.Flatten(state.Read(member), row);
            }

            foreach (Reference reference in map.References)
            {
                ObjectState? target = plan.TargetOf(state, reference);
                row[reference.Column.Ordinal] = target?.Key.Value;
                if (target is { Key.IsEmpty: true })
                {
                    cyclic.Add((state, reference, target));
                }
            }

            state.Key = InsertRow(state, row);
        }

        foreach ((ObjectState source, Reference reference, ObjectState target) in cyclic)
        {
            database.SetReference(source, reference, target);
        }
    }

    private ObjectState? NewTarget(ObjectState source, Reference reference) =>
        plan.TargetOf(source, reference) is { IsNew: true } target ? target : null;

    private ObjectId InsertRow(ObjectState state, object?[] row)
    {
        (ClassMap map, Table table) = (state.Class, state.Class.Table);
        if (table.Tag is Column tag)
        {
            row[tag.Ordinal] = map.Tag;
        }

        ObjectId key = ChooseKey(state);
        if (key.IsEmpty)
        {
            key = InsertForKey(map, row);
        }
        else
        {
            if (!withKey.TryGetValue(map, out Insert? insert))
            {
                Column[] columns = [table.Key, .. ColumnsOf(map)];
                withKey.Add(map, insert = new Insert(database.Prepare(database.Sql().Insert(table, columns)), columns));
            }

            row[0] = key.Value;
            insert.Bind(row).Command.ExecuteNonQuery();
        }

        if (table.KeyMember is { Column: { Kind: ValueKind.Integer, Code: not TypeCode.Int64 } } member)
        {
            // Too large a key must fail while the transaction can still be rolled back.
            _ = Convert.ChangeType(key.Value, member.Type, CultureInfo.InvariantCulture);
        }

        return key;
    }

    /// <summary>Empty if the database is to choose.</summary>
    private ObjectId ChooseKey(ObjectState state)
    {
        Table table = state.Class.Table;
        ObjectId own = table.KeyMember is null ? default : ObjectId.From(state.Read(table.KeyMember));
        if (!table.IsKeyGenerated || !(own.IsEmpty || own == 0 || own == NoGuid))
        {
            lastGenerated.Remove(table);
            return own.IsEmpty
                ? throw new PersistenceException($"The key {table.KeyMember?.Path} of a new object is null. Give it a value.")
                : own;
        }

        if (table.Key.Kind == ValueKind.Guid)
        {
            return Guid.NewGuid();
        }

        // The same numbers as the database would choose, without asking for each.
        return lastGenerated.TryGetValue(table, out long last) ? lastGenerated[table] = last + 1 : default(ObjectId);
    }

    private ObjectId InsertForKey(ClassMap map, object?[] row)
    {
        Table table = map.Table;
        Column[] columns = ColumnsOf(map);
        var insert = new Insert(database.Prepare(database.Sql().Insert(table, columns).Returning(table.Key)), columns);
        if (insert.Bind(row).Command.ExecuteScalar() is not (not (null or DBNull) and object generated))
        {
            throw new PersistenceException(
                $"The database generates no value for {table.Key.Describe()}. " +
                "Map the key to a member, with generated=\"false\".");
        }

        long key = Convert.ToInt64(generated, CultureInfo.InvariantCulture);
        if (database.Dialect.HasOneWriter)
        {
            lastGenerated[table] = key;
        }

        return key;
    }

    private static Column[] ColumnsOf(ClassMap map) => map.Table.Tag is Column tag ? [tag, .. map.Columns] : map.Columns;

    private sealed class Insert(Statement statement, Column[] columns)
    {
        public Statement Bind(object?[] row)
        {
            for (int index = 0; index < columns.Length; index++)
            {
                statement.Bind(index, row[columns[index].Ordinal]);
            }

            return statement;
        }
    }
}
