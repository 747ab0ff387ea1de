using System.Globalization;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Sql;

/// <summary>Where the databases differ.</summary>
internal abstract class Dialect
{
    private static readonly Dialect Sqlite = new SqliteDialect();
    private static readonly Dialect PostgreSql = new PostgreSqlDialect();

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
        SqlDialect.Sqlite => Sqlite,
        SqlDialect.PostgreSql => PostgreSql,
        _ => throw new ArgumentOutOfRangeException(nameof(dialect)),
    };

    public static string Quote(string name) => "\"" + name.Replace("\"", "\"\"") + "\"";

    /// <summary>The expression that selects a column as one of the types that <see cref="Values"/> reads.</summary>
    public abstract string Selected(Column column, string name);

    public abstract string Parameter(Column column, string marker);

    /// <summary>The expression by which a column or a parameter compares and sorts.</summary>
    public virtual string Compared(Column column, string expression) => expression;

    public virtual object Encode(Column column, object value) => Values.ToDatabase(column, value);

    public virtual object? Decode(Column column, object value) => Values.FromDatabase(column, value);

    /// <summary>Completes a query for the names of a table's columns; it has no rows if there is no such table.</summary>
    public abstract SqlText ColumnNames(SqlText sql, Column text, string table);

    private sealed class SqliteDialect : Dialect
    {
        public override string Position => "instr";

        public override string Same => " IS ";

        public override string NoLimit => "-1";

        public override bool HasOneWriter => true;

        public override bool SelectsNumbers => true;

        public override StringComparer Names => StringComparer.OrdinalIgnoreCase;

        // The plus changes no value, but hides the declared type, by which some providers convert.
        public override string Selected(Column column, string name) =>
            column == (column.Table as Table)?.Version ? $"coalesce({name}, 0)" : "+" + name;

        public override string Parameter(Column column, string marker) => marker;

        // Decimals are stored as text, to keep every digit.
        public override string Compared(Column column, string expression) =>
            column.Kind == ValueKind.Decimal ? $"CAST({expression} AS NUMERIC)" : expression;

        public override object Encode(Column column, object value) => (value, column.Guids) switch
        {
            (Guid guid, GuidForm.Upper) => guid.ToString().ToUpperInvariant(),
            (Guid guid, GuidForm.Bytes) => guid.ToByteArray(),
            _ => Values.ToDatabase(column, value),
        };

        // No key, reference or query would find a Guid in another form.
        public override object? Decode(Column column, object value)
        {
            object? decoded = base.Decode(column, value);
            bool isFit = decoded is not Guid || (value is Array ? column.Guids == GuidForm.Bytes : value.Equals(Encode(column, decoded)));
            return isFit ? decoded : throw new PersistenceException(
                $"The Guid {decoded} in {column.Describe()} is not in the mapping's form. Set sqliteGuids on <mapping> " +
                "to \"upper\", \"lower\" or \"bytes\", as the database has them all, or correct the row.");
        }

        public override SqlText ColumnNames(SqlText sql, Column text, string table) =>
            sql.Append("SELECT name FROM pragma_table_xinfo(").Parameter(text, table).Append(")");
    }

    /// <summary>All but bytes travels as text, which every provider treats alike.</summary>
    private sealed class PostgreSqlDialect : Dialect
    {
        public override string Position => "strpos";

        public override string Same => " IS NOT DISTINCT FROM ";

        public override string NoLimit => "ALL";

        public override bool HasOneWriter => false;

        public override bool SelectsNumbers => false;

        public override StringComparer Names => StringComparer.Ordinal;

        public override string Selected(Column column, string name) => column.Kind switch
        {
            ValueKind.Bytes => name,

            // In the session's zone, an early date has an offset with seconds, which .NET cannot read.
            ValueKind.DateTimeOffset when column.Cast?.StartsWith("timestamp", StringComparison.OrdinalIgnoreCase) != false =>
                $"CAST(to_json({name} AT TIME ZONE 'UTC') AS text)",
            ValueKind.DateTime => $"CAST(to_json(CAST({name} AS timestamp)) AS text)",
            ValueKind.DateTimeOffset or ValueKind.Date or ValueKind.Time => $"CAST(to_json({name}) AS text)",
            _ => $"CAST({name} AS text)",
        };

        public override string Parameter(Column column, string marker) => column.Kind == ValueKind.Bytes
            ? $"CAST({marker} AS bytea)"
            : $"CAST(CAST({marker} AS text) AS {column.Cast ?? TypeOf(column.Kind)})";

        public override string Compared(Column column, string expression) =>
            column.Kind == ValueKind.Char ? $"{expression} COLLATE \"C\"" : expression;

        public override object Encode(Column column, object value) => base.Encode(column, Truncated(value)) switch
        {
            long integer => integer.ToString(CultureInfo.InvariantCulture),
            double real => real.ToString("G17", CultureInfo.InvariantCulture),
            string time when column.Kind == ValueKind.Time => time.Substring(0, Math.Min(time.Length, 15)),
            object other => other,
        };

        public override SqlText ColumnNames(SqlText sql, Column text, string table) => sql
            .Append("SELECT CAST(attname AS text) FROM pg_attribute WHERE attnum > 0 AND NOT attisdropped")
            .Append(" AND attrelid = to_regclass(").Parameter(text, Quote(table)).Append(")");

        // The server would round to microseconds, and so past the largest value that .NET can read.
        private static object Truncated(object value) => value switch
        {
            DateTime time => time.AddTicks(-(time.Ticks % 10)),
            DateTimeOffset time => time.AddTicks(-(time.Ticks % 10)),
            _ => value,
        };

        private static string TypeOf(ValueKind kind) => kind switch
        {
            ValueKind.Integer or ValueKind.TimeSpan => "bigint",
            ValueKind.Boolean => "boolean",
            ValueKind.Single => "real",
            ValueKind.Double => "double precision",
            ValueKind.Decimal => "numeric",
            ValueKind.Guid => "uuid",
            ValueKind.DateTime => "timestamp",
            ValueKind.DateTimeOffset => "timestamptz",
            ValueKind.Date => "date",
            ValueKind.Time => "time",
            _ => "text",
        };
    }
}
