using Weft.Persistence.Generated;
using Weft.Persistence.Mapping;

namespace Weft.Persistence;

/// <summary>The objects, the mapping and the database do not fit together.</summary>
public class PersistenceException : Exception
{
    internal PersistenceException(string message, Exception? cause = null)
        : base(message, cause)
    {
    }

    internal static PersistenceException SharedKey(Table table) =>
        new($"Several rows have the same value in {table.Key.Describe()}. Map a unique column as the key.");
}

/// <summary>Someone else changed or deleted an object's row after the object was loaded.</summary>
public sealed class ConcurrencyException : PersistenceException
{
    private ConcurrencyException(string message, object conflicting)
        : base(message) => Conflicting = conflicting;

    /// <summary>The object that is out of date. <see cref="PersistenceManager.Refresh(object)"/> loads it again.</summary>
    public object Conflicting { get; }

    internal static ConcurrencyException Over(ObjectState state) => new(
        $"Someone else has changed or deleted {state.Describe()} since it was loaded, so nothing was saved. " +
        "Refresh it, make the change again, and save.",
        state.Target);

    internal static ConcurrencyException Unexpected(ObjectState state) => new(
        $"Someone else has changed {state.Describe()}: it has the version {state.Version}, and another was expected, so nothing was " +
        "saved. Show the client the object as it is now.",
        state.Target);

    internal static ConcurrencyException RolledBack(ObjectState state) => new(
        $"The transaction that saved {state.Describe()} was rolled back, so the object is not as the database has it. " +
        "Start over with a new manager, or refresh the object and make the change again.",
        state.Target);
}
