using System.Runtime.InteropServices;
using Mono.Data.Sqlite;
using Shop;
using Weft.Persistence;

// Mono's provider asks for SQLite by a name that only Mono resolves.
NativeLibrary.SetDllImportResolver(typeof(SqliteConnection).Assembly, (_, _, _) => NativeLibrary.Load("libsqlite3.so.0"));
using var connection = new SqliteConnection("Data Source=:memory:");
connection.Open();

using (var manager = new PersistenceManager(connection, SqlDialect.Sqlite))
{
    manager.CreateSchema(typeof(Customer).Assembly);
    manager.Add(new Customer { Name = "Tea Room", Orders = [new("tea", 4), new("scones", 6)] });
    manager.Save();
}

using (var manager = new PersistenceManager(connection, SqlDialect.Sqlite))
{
    foreach (Order order in manager.Query<Order>(it => it.Price > 5).ToList())
    {
        order.Price -= 1;
        Console.WriteLine($"{order.Customer?.Name} pays {order.Price} for {order.Product}");
    }

    // Writes one column of one row.
    manager.Save();
}
