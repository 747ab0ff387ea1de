using Weft.Persistence.Mapping;

namespace Weft.Persistence.Sql;

/// <summary>Where the databases differ.</summary>
internal abstract class Dialect
{
    /// <summary>The function that gives the position of one text in another, minding letter case.</summary>
    public abstract string Position { get; }

    /// <summary>Equality under which two NULLs are equal.</summary>
    public abstract string Same { get; }

    public abstract string NoLimit { get; }

    /// <summary>Whether a transaction that got a generated key can take the following numbers for itself.</summary>
    public abstract bool HasOneWriter { get; }

    /// <summary>Whether numbers arrive as numbers, and not as text.</summary>
    public abstract bool SelectsNumbers { get; }

    public abstract StringComparer Names { get; }

    public static Dialect Of(SqlDialect dialect) => dialect switch
    {
        SqlDialect.Sqlite => SqliteDialect.Instance,
        SqlDialect.PostgreSql => PostgreSqlDialect.Instance,
        _ => throw new ArgumentOutOfRangeException(nameof(dialect)),
    };

    public static string Quote(string name) => "\"" + name.Replace("\"", "\"\"") + "\"";

    /// <summary>The form of a value that is of no column.</summary>
    public abstract ColumnForm PlainForm(Column column);

    /// <summary>Asks the catalog only about a column whose declared type can change what a value means.</summary>
    public abstract ColumnForm FormOf(Column column, Catalog catalog);

    /// <summary>A form that is good for selecting and decoding, and does not ask the catalog for the usual values.</summary>
    public abstract ColumnForm ReadingForm(Column column, Catalog catalog);

    /// <summary>A query for the fields of <see cref="DeclaredColumn"/>, after the name. It has no rows if there is no such table.</summary>
    public abstract SqlText DeclaredColumns(SqlText sql, string table);

    /// <summary>The foreign keys, in any table, that lead to a table. See <see cref="ForeignKey.Schema"/>.</summary>
    public abstract List<ForeignKey> ForeignKeysTo(Database database, string schema, string table);

    /// <summary>Runs a transaction in which the database acts on its foreign keys, whatever the connection's setting.</summary>
    public virtual void WithForeignKeys(Database database, Action work) => database.InTransaction(work);
}
