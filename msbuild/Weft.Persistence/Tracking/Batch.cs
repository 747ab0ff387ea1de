using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;
using Weft.Persistence.Sql;

namespace Weft.Persistence.Tracking;

/// <summary>
/// Stands in for the states of objects that were loaded together. Most such objects are only read, and a state for each
/// would double the garbage collector's work. An object gets its own when the manager first needs it.
/// </summary>
internal sealed class Batch : ObjectState
{
    /// <summary>Waking an object searches its batch.</summary>
    private const int LargestSize = 128;

    /// <summary>An array of the type that the query gives, so that copying it need not look at each object again.</summary>
    private readonly object[] targets;
    private readonly (int Key, int Version)[] rows;
    private readonly object?[] referenceKeys;
    private readonly int keysPerRow;

    /// <summary>Sizes double from one batch to the next, so that a small query takes little memory.</summary>
    public Batch(Tracker tracker, Table table, Type type, Batch? previous)
        : base(tracker, table.Classes[0])
    {
        rows = new (int, int)[Math.Min(2 * previous?.rows.Length ?? 1, LargestSize)];
        targets = (object[])Array.CreateInstance(type, rows.Length);
        keysPerRow = previous?.keysPerRow ?? table.Classes.Max(map => map.References.Length);
        referenceKeys = new object?[rows.Length * keysPerRow];
    }

    public int Count { get; private set; }

    public bool IsFull => Count == rows.Length;

    public void Add(ClassMap map, IPersistent target, ObjectId key, long version, RowReader reader)
    {
        int row = Count;
        for (int index = 0; index < map.References.Length; index++)
        {
            referenceKeys[(row * keysPerRow) + index] = map.References[index].Read(reader);
        }

        Count++;
        (targets[row], rows[row]) = (target, ((int)key.Integer, (int)version));
        if (key.IsSmallInteger && version == (int)version && !UnseenWrites.ArePossible)
        {
            target.State = this;
        }
        else
        {
            Start(row, map, key, version);
        }
    }

    public void CopyTo<T>(List<T> objects) => objects.AddRange(new ArraySegment<T>((T[])(Array)targets, 0, Count));

    public IEnumerable<ObjectState> WakeAll() => Enumerable.Range(0, Count).Select(Wake);

    /// <summary>Null for a copy of one of the objects.</summary>
    public ObjectState? Wake(object target)
    {
        for (int row = 0; row < Count; row++)
        {
            if (ReferenceEquals(targets[row], target))
            {
                return Wake(row);
            }
        }

        return null;
    }

    private ObjectState Wake(int row)
    {
        (var target, (int key, int version)) = ((IPersistent)targets[row], rows[row]);
        return target.State == this ? Start(row, Tracker.ClassOf(target), key, version) : target.State!;
    }

    private ObjectState Start(int row, ClassMap map, ObjectId key, long version)
    {
        var state = new ObjectState(Tracker, map, (IPersistent)targets[row]) { Key = key, Version = version };
        for (int index = 0; index < map.References.Length; index++)
        {
            map.References[index].Start(state, referenceKeys[(row * keysPerRow) + index]);
        }

        return state;
    }
}
