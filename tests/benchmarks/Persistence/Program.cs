// Prints a table of milliseconds: the persistence manager beside hand-written ADO.NET, on a SQLite file and on the PostgreSQL
// server that the PG variables name.
using System.Data.Common;
using System.Data.Odbc;
using System.Diagnostics;
using System.Runtime.InteropServices;
using Mono.Data.Sqlite;
using Weft.Persistence;

const int Many = 100_000;
const int Remote = 5000;
const int Queries = 20_000;
const int Rounds = 7;
NativeLibrary.SetDllImportResolver(typeof(SqliteConnection).Assembly, (_, _, _) => NativeLibrary.Load("libsqlite3.so.0"));

Console.WriteLine("| Work | Compared with | That | This | Ratio |\n|---|---|--:|--:|--:|");
Compare("Insert 100,000 objects | hand-written", () => Measure(0, InsertByHand), () => Measure(0, it => Insert(it, Many)));
Compare("Load 100,000 objects | hand-written", () => Measure(Many, LoadByHand), () => Measure(Many, it => Open(it).Query<Item>().ToList()));
Compare("Insert 5,000 objects, PostgreSQL | hand-batched", () => OnPostgreSql(InsertInBatches), () => OnPostgreSql(it => Insert(it, Remote)));
Compare("Query one object, 20,000 times | hand-written", () => Measure(Queries, QueryByHand), () => Measure(Queries, QueryEach));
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

static double OnPostgreSql(Action<DbConnection> work)
{
    static string? Setting(string name) => Environment.GetEnvironmentVariable("PG" + name);
    using var connection = new OdbcConnection(
        $"Driver={{PostgreSQL Unicode}};Server={Setting("HOST")};Port={Setting("PORT")};Database={Setting("DATABASE")};Uid={Setting("USER")}");
    connection.Open();
    Open(connection).CreateSchema(typeof(Item).Assembly);
    using var clear = new OdbcCommand("TRUNCATE \"Item\" CASCADE", connection);
    clear.ExecuteNonQuery();
    return Time(() => work(connection));
}

static PersistenceManager Open(DbConnection connection) => new(connection, connection is OdbcConnection ? SqlDialect.PostgreSql : SqlDialect.Sqlite);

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
        items.Add(ReadItem(reader));
    }
}

static (Item Item, long Version) ReadItem(DbDataReader reader) =>
    (new Item { Id = reader.GetInt64(0), Name = reader.GetString(1), Count = reader.GetInt32(2), Weight = reader.GetDouble(3) }, reader.GetInt64(4));

static void InsertInBatches(DbConnection connection)
{
    const int Rows = 250;
    using DbTransaction transaction = connection.BeginTransaction();
    using DbCommand command = connection.CreateCommand();
    command.Transaction = transaction;
    command.CommandText = "INSERT INTO \"Item\" (\"RowVersion\", \"Name\", \"Count\", \"Weight\") VALUES " +
        string.Join(", ", Enumerable.Repeat("(0, ?, ?, ?)", Rows)) + " RETURNING \"Id\"";
    OdbcParameter[] values = [.. Enumerable.Range(0, 3 * Rows).Select(_ => new OdbcParameter())];
    command.Parameters.AddRange(values);
    foreach (Item[] items in Items(Remote).Chunk(Rows))
    {
        foreach ((int row, Item item) in items.Index())
        {
            (values[3 * row].Value, values[(3 * row) + 1].Value, values[(3 * row) + 2].Value) = (item.Name, item.Count, item.Weight);
        }

        using DbDataReader reader = command.ExecuteReader();
        for (int row = 0; reader.Read(); row++)
        {
            items[row].Id = reader.GetInt64(0);
        }
    }

    transaction.Commit();
}

static void QueryEach(DbConnection connection)
{
    using PersistenceManager manager = Open(connection);
    for (long id = 1; id <= Queries; id++)
    {
        _ = manager.Query<Item>(item => item.Id == id).ToList()[0];
    }
}

static void QueryByHand(DbConnection connection)
{
    using DbCommand command = connection.CreateCommand();
    command.CommandText = "SELECT Id, Name, Count, Weight, RowVersion FROM Item WHERE Id = @id";
    SqliteParameter key = new("@id");
    command.Parameters.Add(key);
    for (long id = 1; id <= Queries; id++)
    {
        key.Value = id;
        using DbDataReader reader = command.ExecuteReader();
        var items = new List<(Item Item, long Version)>();
        while (reader.Read())
        {
            items.Add(ReadItem(reader));
        }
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
