#if EVERYTHING
using System;
using System.Runtime.InteropServices;
using Mono.Data.Sqlite;
using Weft;
using Weft.Persistence;

internal sealed class AnnouncedAttribute : AspectAttribute
{
    [OnEntry]
    public static void Announce() => Console.WriteLine("before Load");
}

internal static class Store
{
    public static void Change(Cart cart, Action<Cart> change)
    {
        NativeLibrary.SetDllImportResolver(typeof(SqliteConnection).Assembly, (_, _, _) => NativeLibrary.Load("libsqlite3.so.0"));
        using var connection = new SqliteConnection("Data Source=:memory:");
        connection.Open();
        Use(manager =>
        {
            manager.CreateSchema(typeof(Cart).Assembly);
            manager.Add(cart);
        });
        Use(manager => change(manager.Query<Cart>(it => it.Count == 2).ToList()[0]));
        Use(manager => Console.WriteLine("stored " + manager.Query<Cart>(it => it.Count > 0).ToList()[0].Count));

        void Use(Action<PersistenceManager> work)
        {
            using var manager = new PersistenceManager(connection, SqlDialect.Sqlite);
            work(manager);
            manager.Save();
        }
    }
}
#endif
