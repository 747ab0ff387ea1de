using System.Globalization;
using Weft.Persistence.Mapping;

namespace Weft.Persistence.Sql;

/// <summary>Ticks, text such as <c>1.02:03:04.5</c>, or days as a real number. An INTEGER column holds no days.</summary>
internal sealed class SqliteTimeSpan(Column column, Catalog catalog) : SqliteDeclaredForm(column, catalog)
{
    /// <summary>Weft 0.1 wrote ticks to any column. This many are a millisecond, and this many days are 27 years.</summary>
    private const int FewestRealTicks = 10_000;

    private bool? isIndexed;

    public override string Compared(string name) => HasIndexOfTicks() ? name : Normalized(name);

    public override string Normalized(string name)
    {
        string colon = $"instr({name}, ':')";
        string length =
            $"iif({colon} > 4, abs(CAST(substr({name}, 1, {colon} - 4) AS INTEGER)), 0) * {TimeSpan.TicksPerDay}" +
            $" + abs(CAST(substr({name}, {colon}, -2) AS INTEGER)) * {TimeSpan.TicksPerHour}" +
            $" + CAST(substr({name}, {colon} + 1, 2) AS INTEGER) * {TimeSpan.TicksPerMinute}" +
            $" + CAST(round(substr({name}, {colon} + 4) * {TimeSpan.TicksPerSecond}) AS INTEGER)";
        string real = Affinity == Affinity.Integer
            ? $" THEN round({name})"
            : $" AND {name} <> round({name}) THEN CAST(round({name} * {TimeSpan.TicksPerDay}) AS INTEGER)";
        return $"CASE WHEN typeof({name}) = 'real'{real}" +
            $" WHEN typeof({name}) = 'text' AND {colon} > 0 THEN iif({name} LIKE '-%', -1, 1) * ({length})" +
            $" ELSE CAST({name} AS INTEGER) END";
    }

    public override void Compare(SqlText sql, string sign, object value)
    {
        // The exact comparison stays, for text that someone else writes before the query runs.
        long ticks = ((TimeSpan)value).Ticks;
        if (HasIndexOfTicks())
        {
            sql.Column(Column).Append(sign).Parameter(Column.AnyInteger, ticks).Append(" AND ");
        }

        sql.Normalized(Column).Append(sign).Parameter(Column.AnyInteger, ticks);
    }

    public override object Encode(object value) => ((TimeSpan)value, Affinity) switch
    {
        (TimeSpan span, Affinity.Integer) => span.Ticks,
        (TimeSpan span, Affinity.Real) when Math.Abs(span.TotalDays) < FewestRealTicks && IsDays(span.TotalDays)
            && TicksOfDays(span.TotalDays) == span.Ticks => span.TotalDays,
        (TimeSpan span, _) => span.ToString("c", CultureInfo.InvariantCulture),
    };

    protected override object Convert(object value) => value switch
    {
        double real when Math.Abs(real) >= FewestRealTicks && !IsDays(real) => base.Convert(real),
        double real when Affinity == Affinity.Integer => base.Convert(Math.Round(real, MidpointRounding.AwayFromZero)),
        double real when IsDays(real) => new TimeSpan(TicksOfDays(real)),
        double real => throw new PersistenceException(
            $"The whole number {real} in {Column.Describe()} can be ticks, as Weft 0.1.0 stored {Column.Purpose}, or days, as " +
            "Microsoft.Data.Sqlite stores it. Turn such values into text: the manual has the SQL, under \"Rows from Weft 0.1.0\"."),
        string text when text.Contains(":") => TimeSpan.ParseExact(text, "c", CultureInfo.InvariantCulture),
        _ => base.Convert(value),
    };

    private static bool IsDays(double real) => real == 0 || real != Math.Round(real);

    private static long TicksOfDays(double days) => checked((long)Math.Round(days * TimeSpan.TicksPerDay, MidpointRounding.AwayFromZero));

    /// <summary>Whether an index has the column's values in order. Text comes after all numbers, so the index finds any at once.</summary>
    private bool HasIndexOfTicks()
    {
        Database database = Catalog.Database;
        bool hasIndex = isIndexed ?? (Affinity == Affinity.Integer && Catalog.HasRow(database.Sql()
            .Append("SELECT 1 FROM pragma_index_list(").Parameter(Column.AnyText, Column.Table.Name).Append(") i, pragma_index_info(i.name) c")
            .Append(" WHERE NOT i.partial AND c.seqno = 0 AND c.name COLLATE NOCASE = ").Parameter(Column.AnyText, Column.Name)));
        isIndexed = Catalog.IsGuessing ? isIndexed : hasIndex;
        return hasIndex && !Catalog.HasRow(
            database.Sql().Append("SELECT 1 FROM ").Table(Column.Table).Append(" WHERE ").Column(Column).Append(" >= '' LIMIT 1"));
    }
}
