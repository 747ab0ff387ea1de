namespace Weft.Persistence.Querying;

/// <summary>Why something has no SQL. Whoever knows the expression turns it into a <see cref="NotSupportedException"/>.</summary>
internal sealed class Refusal(string reason, bool worksInMemory = true) : NotSupportedException(reason)
{
    public static NotSupportedException TooDeep(string limit) => new(
        $"The query is nested more deeply than {limit}. Split it up, or put the values into a list and call its Contains.");

    public NotSupportedException Of(object part, object? whole = null) => new(
        $"'{part}'{(whole is null ? "" : $" in '{whole}'")} cannot be run in the database: {Message}." +
        (worksInMemory ? " To do that part in memory, put it after ToList or AsEnumerable." : ""));
}
