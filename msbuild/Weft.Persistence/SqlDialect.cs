namespace Weft.Persistence;

/// <summary>The kind of database behind a connection.</summary>
public enum SqlDialect
{
    /// <summary>SQLite 3.35 or later.</summary>
    Sqlite,

    /// <summary>PostgreSQL 12 or later.</summary>
    PostgreSql,

    /// <summary>MariaDB 10.6 or later, and MySQL 8.</summary>
    MariaDb,
}
