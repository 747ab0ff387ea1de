using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;
using Weft.Persistence.Tracking;

namespace Weft.Persistence.Saving;

/// <summary>
/// What the database itself does to other rows in a delete, through foreign keys that Weft does not follow. These can lead
/// through any tables, so the loaded objects that they may reach are compared with their rows afterwards. So are the members
/// whose columns it fills.
/// </summary>
internal sealed class SideEffects(Tracker tracker, SavePlan plan, Mode mode)
{
    private readonly Database database = tracker.Database;
    private readonly List<ForeignKey> reached = [];
    private readonly List<ObjectState> gone = [];
    private readonly List<(ObjectState State, Member Member, object? Value)> changed = [];

    public IEnumerable<ObjectState> Changed => changed.Select(change => change.State);

    public List<ObjectState> Gone => gone;

    /// <summary>Returns whether the planned deletes meet any such key.</summary>
    public async Task<bool> Foresee(Mode planning)
    {
        reached.AddRange(plan.Doomed.Where(state => !state.IsNew).Select(state => state.Class.Table).Distinct().SelectMany(plan.Rules.Unfollowed));
        var cascaded = new HashSet<(string Schema, string Table)>();
        for (int index = 0; index < reached.Count; index++)
        {
            ForeignKey key = reached[index];
            if (key.Rule == OnDelete.Cascade && cascaded.Add((key.Schema, key.Table)))
            {
                reached.AddRange(await database.Catalog.ForeignKeysTo(key.Schema, key.Table, planning));
            }
        }

        return reached.Count > 0;
    }

    public bool MayDelete(Table table) => reached.Count > 0 && KeysOf(table).Any(key => key.Rule == OnDelete.Cascade);

    /// <summary>Whether the object's update must come before the deletes: they may take its row, or it moves out of their way.</summary>
    public bool MustPrecede(ObjectState state) => reached.Count > 0 && !state.IsNew && plan.Survives(state)
        && (MayDelete(state.Class.Table) || MembersIn(state.Class, KeysOf(state.Class.Table)).Any(member => state[member].MayDiffer));

    /// <summary>The last step of the transaction, so that a value which no member can take still rolls it back.</summary>
    public async Task Read()
    {
        gone.Clear();
        changed.Clear();
        foreach (Table table in reached.Count == 0 ? [] : tracker.Tables.ToList())
        {
            List<ForeignKey> rewriting = [.. KeysOf(table).Where(key => key.Rule is OnDelete.SetNull or OnDelete.SetDefault)];
            if (rewriting.Count == 0 && !MayDelete(table))
            {
                continue;
            }

            Dictionary<ClassMap, Member[]> members = table.Classes.ToDictionary(map => map, map => MembersIn(map, rewriting).ToArray());
            List<ObjectState> states = [.. tracker.Identities(table).ByKey.Values
                .Concat(tracker.Queue.Where(state => state.IsNew && state.Class.Table == table)).Where(plan.Survives)];
            foreach (List<ObjectState> portion in states.Portions(ManyRows.MostKeys))
            {
                gone.AddRange(await Compare(table, portion, members));
            }
        }

        // Nothing may fail after the commit, so a new target is loaded now.
        foreach ((_, Member member, object? value) in changed)
        {
            if (member is Reference reference && value is not null)
            {
                await tracker.Loader.Find(reference.Target, ObjectId.From(value), mode);
            }
        }
    }

    /// <summary>Follows <see cref="Read"/>.</summary>
    public async Task ReadFilled(List<ObjectState> updated)
    {
        IEnumerable<ObjectState> written = tracker.Queue.Where(state => state.IsNew && state.Class.Filled.Length > 0 && plan.Survives(state))
            .Concat(updated.Where(state => Array.Exists(state.Class.Filled, member => member.HasReadOnlyColumn)));
        foreach (IGrouping<Table, ObjectState> states in written.Except(gone).GroupBy(state => state.Class.Table))
        {
            Dictionary<ClassMap, Member[]> members = states.Key.Classes.ToDictionary(map => map, map => map.Filled.ToArray<Member>());
            foreach (List<ObjectState> portion in states.ToList().Portions(ManyRows.MostKeys))
            {
                if ((await Compare(states.Key, portion, members)).FirstOrDefault() is ObjectState lost)
                {
                    throw new PersistenceException(
                        $"The row of {lost.Describe()} cannot be read back by that key, so nothing was saved. Give it a key that its column holds exactly.");
                }
            }
        }
    }

    /// <summary>Comes after the <see cref="Settlement"/>.</summary>
    public async Task Apply()
    {
        var edits = new ListEdits();
        foreach ((ObjectState state, Member member, object? value) in changed)
        {
            if (member is Reference reference)
            {
                edits.Relink(state, reference, value);
                await reference.Revert(state, mode.Uncancelled);
                continue;
            }

            state.Write(member, value);
            if (state[member].IsWatched)
            {
                member.Remember(state);
            }
        }

        edits.Apply(_ => true);
        foreach (IGrouping<Table, ObjectState> states in gone.GroupBy(state => state.Class.Table))
        {
            await new Refresher(tracker, mode).Forget(states.Key, [.. states]);
        }
    }

    /// <summary>Returns the objects that have no row.</summary>
    private async Task<IEnumerable<ObjectState>> Compare(Table table, List<ObjectState> states, Dictionary<ClassMap, Member[]> members)
    {
        var unseen = new Dictionary<ObjectId, ObjectState>();
        states.ForEach(state => unseen[state.Key] = state);
        await database.Query(await database.Catalog.Compose(() => database.Sql().Select(table).WhereAmong(table.Key, states), mode), null, Read, mode);
        return unseen.Values;

        void Read(RowReader reader)
        {
            if (unseen.TryGetValue(table.Key.Read(reader), out ObjectState? state))
            {
                Array.ForEach(members[state.Class], member => Compare(state, member, reader));
                unseen.Remove(state.Key);
            }
        }
    }

    private void Compare(ObjectState state, Member member, RowReader reader)
    {
        if (member is Reference reference)
        {
            object? key = reference.Read(reader);
            if (plan.Targets.ContainsKey((state, reference)) || ObjectId.From(key) != reference.StoredKey(state))
            {
                changed.Add((state, reference, key));
            }

            return;
        }

        var data = (DataMember)member;
        (var stored, var held) = (new object?[data.First + data.Count], new object?[data.First + data.Count]);
        data.Flatten(state.Read(data), held);
        foreach (Column column in ColumnsOf(data))
        {
            stored[column.Ordinal] = reader.Read(column);
        }

        if (!stored.SequenceEqual(held))
        {
            changed.Add((state, data, data.Build(stored)));
        }
    }

    private static List<Column> ColumnsOf(Member member) =>
        member is DataMember data ? data.Columns : [.. ((Reference)member).Columns.Columns];

    private IEnumerable<ForeignKey> KeysOf(Table table) => reached.Where(key => key.IsIn(table, database.Dialect));

    private IEnumerable<Member> MembersIn(ClassMap map, IEnumerable<ForeignKey> keys)
    {
        var names = new HashSet<string>(keys.SelectMany(key => key.Columns).Select(pair => pair.From), database.Dialect.Names);
        return map.Data.Concat<Member>(map.References).Where(member => ColumnsOf(member).Exists(column => names.Contains(column.Name)));
    }
}
