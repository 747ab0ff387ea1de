using System.Data.Common;
using System.Runtime.InteropServices;
using Mono.Data.Sqlite;
using Weft.Persistence;

namespace Orders.Web;

/// <summary>The only code that knows the provider. docs/persistence-aspnet.md has it for others.</summary>
internal static class Database
{
    public const SqlDialect Dialect = SqlDialect.Sqlite;

    // Mono's provider asks for SQLite by a name that only Mono resolves.
    static Database() =>
        NativeLibrary.SetDllImportResolver(typeof(SqliteConnection).Assembly, (_, _, _) => NativeLibrary.Load("libsqlite3.so.0"));

    public static DbConnection Connect(string connectionString) => new SqliteConnection(connectionString);
}
