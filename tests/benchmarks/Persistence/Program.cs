// Prints a table of milliseconds: the persistence manager beside hand-written ADO.NET, on a SQLite file.
using System.Data.Common;
using System.Diagnostics;
using System.Runtime.InteropServices;
using Mono.Data.Sqlite;
using Weft.Persistence;

const int Many = 100_000;
const int Rounds = 7;
NativeLibrary.SetDllImportResolver(typeof(SqliteConnection).Assembly, (_, _, _) => NativeLibrary.Load("libsqlite3.so.0"));

Console.WriteLine("| Work | Compared with | That | This | Ratio |\n|---|---|--:|--:|--:|");
Compare("Insert 100,000 objects | hand-written", () => Measure(0, InsertByHand), () => Measure(0, it => Insert(it, Many)));
Compare("Load 100,000 objects | hand-written", () => Measure(Many, LoadByHand), () => Measure(Many, it => Open(it).Query<Item>().ToList()));
Compare("Save one change among 100,000 | among 100", () => SaveOne(100, _ => 0), () => SaveOne(Many, _ => 0));
Compare("The same, each embedded class and IList read | among 100", () => SaveOne(100, Reporting), () => SaveOne(Many, Reporting));
Compare("The same, each List read | among 100", () => SaveOne(100, it => it.Spares.Count), () => SaveOne(Many, it => it.Spares.Count));

static int Reporting(Shelf shelf) => shelf.Place.Aisle + shelf.Items.Count;

static void Compare(string name, Func<double> baseline, Func<double> subject)
{
    (double first, double second) = (double.MaxValue, double.MaxValue);
    for (int round = 0; round < Rounds; round++)
    {
        (first, second) = (Math.Min(first, baseline()), Math.Min(second, subject()));
    }

    Console.WriteLine(FormattableString.Invariant($"| {name} | {first:G3} ms | {second:G3} ms | {second / first:F2} |"));
}

static double Measure(int rows, Action<DbConnection> work) => OnDatabase(rows, connection => Time(() => work(connection)));

static double SaveOne(int rows, Func<Shelf, int> read) => OnDatabase(0, connection =>
{
    const int Saves = 100;
    Store(connection, Enumerable.Range(0, rows).Select(_ => new Shelf()));
    using PersistenceManager manager = Open(connection);
    List<Shelf> shelves = manager.Query<Shelf>().ToList();
    shelves.ForEach(shelf => read(shelf));
    return Time(() => shelves.Take(Saves).ToList().ForEach(shelf =>
    {
        shelf.Load++;
        manager.Save();
    })) / Saves;
});

static double Time(Action work)
{
    GC.Collect();
    long start = Stopwatch.GetTimestamp();
    work();
    return Stopwatch.GetElapsedTime(start).TotalMilliseconds;
}

static double OnDatabase(int rows, Func<DbConnection, double> measure)
{
    string file = Path.GetTempFileName();
    // Waiting for the disk would hide the cost of both sides.
    using var connection = new SqliteConnection($"Data Source={file};Synchronous=Off");
    connection.Open();
    Open(connection).CreateSchema(typeof(Item).Assembly);
    Insert(connection, rows);
    double result = measure(connection);
    File.Delete(file);
    return result;
}

static PersistenceManager Open(DbConnection connection) => new(connection, SqlDialect.Sqlite);

static IEnumerable<Item> Items(int count) =>
    Enumerable.Range(0, count).Select(index => new Item { Name = $"item {index}", Count = index, Weight = index / 8.0 });

static void Insert(DbConnection connection, int count) => Store(connection, Items(count));

static void Store(DbConnection connection, IEnumerable<object> objects)
{
    using PersistenceManager manager = Open(connection);
    foreach (object item in objects)
    {
        manager.Add(item);
    }

    manager.Save();
}

static void InsertByHand(DbConnection connection)
{
    using DbTransaction transaction = connection.BeginTransaction();
    using DbCommand command = connection.CreateCommand();
    command.CommandText = "INSERT INTO Item (Id, RowVersion, Name, Count, Weight) VALUES (@id, 1, @name, @count, @weight)";
    SqliteParameter id = new("@id"), name = new("@name"), count = new("@count"), weight = new("@weight");
    command.Parameters.AddRange(new[] { id, name, count, weight });
    long next = 0;
    foreach (Item item in Items(Many).ToList())
    {
        (id.Value, name.Value, count.Value, weight.Value) = (item.Id = ++next, item.Name, item.Count, item.Weight);
        command.ExecuteNonQuery();
    }

    transaction.Commit();
}

static void LoadByHand(DbConnection connection)
{
    using DbCommand command = connection.CreateCommand();
    command.CommandText = "SELECT Id, Name, Count, Weight, RowVersion FROM Item ORDER BY Id";
    using DbDataReader reader = command.ExecuteReader();
    var items = new List<(Item Item, long Version)>();
    while (reader.Read())
    {
        var item = new Item { Id = reader.GetInt64(0), Name = reader.GetString(1), Count = reader.GetInt32(2), Weight = reader.GetDouble(3) };
        items.Add((item, reader.GetInt64(4)));
    }
}

[Persistent]
internal sealed class Item
{
    public long Id { get; set; }

    public string Name { get; set; } = "";

    public int Count { get; set; }

    public double Weight { get; set; }
}

[Persistent]
internal sealed class Shelf
{
    public int Load { get; set; }

    public Place Place { get; set; } = new();

    [Relation]
    public IList<Item> Items { get; set; } = [];

    [Relation]
    public List<Item> Spares { get; set; } = [];
}

[Embedded]
internal sealed class Place
{
    public int Aisle { get; set; }
}
