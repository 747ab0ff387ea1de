using Weft.Persistence.Sql;

namespace Weft.Persistence.Transactions;

/// <summary>A save in the caller's transaction.</summary>
internal sealed class SaveMark(int number, Func<bool> hasEnded)
{
    public int Number => number;

    /// <summary>Whether its transaction has ended, in whichever way.</summary>
    public bool HasEnded => hasEnded();

    /// <summary>What to do if it turns out to be rolled back. Null once its outcome is known, or nobody needs it.</summary>
    public Action? Undo { get; set; }

    public void Settle(bool isCommitted)
    {
        if (!isCommitted)
        {
            Undo?.Invoke();
        }

        Undo = null;
    }
}

/// <summary>
/// The saves on one connection that may yet be rolled back. ADO.NET does not say how a transaction ended, so each such save
/// leaves its number in a place of the session that a rollback restores, even one to a savepoint.
/// </summary>
internal sealed class SaveMarks
{
    private static int lastNumber = Guid.NewGuid().GetHashCode();

    private readonly List<SaveMark> open = [];
    private readonly Stack<(SaveMark Mark, Enlistment Enlistment)> unwritten = new();

    public async Task<SaveMark> Add(Database database, Func<bool> hasEnded, Mode mode)
    {
        // Never zero, which a session starts with.
        var mark = new SaveMark(Interlocked.Add(ref lastNumber, 2) | 1, hasEnded);
        await database.Dialect.WriteMark(database, mark.Number, mode);
        open.Add(mark);
        return mark;
    }

    /// <summary>MySQL allows no temporary table in a distributed transaction, so there the scope's outcome must do.</summary>
    public SaveMark AddUnwritten(Enlistment enlistment)
    {
        unwritten.Push((new SaveMark(0, () => enlistment.HasEnded), enlistment));
        return unwritten.Peek().Mark;
    }

    /// <summary>Undoes the saves that the database no longer has. It must come before each <see cref="Add"/>.</summary>
    public async Task Review(Database database, Mode mode)
    {
        while (unwritten.Count > 0 && unwritten.Peek().Mark.HasEnded)
        {
            (SaveMark mark, Enlistment enlistment) = unwritten.Pop();
            mark.Settle(enlistment.IsCommitted);
        }

        // If the database stands at one of these, all later ones are undone, as when it stands at none.
        open.RemoveRange(0, open.TakeWhile(mark => mark.Undo is null).Count());
        if (open.Count == 0)
        {
            return;
        }

        int standing = await database.Dialect.ReadMark(database, mode);
        for (int last = open.Count - 1; last >= 0 && open[last].Number != standing; last--)
        {
            open[last].Settle(isCommitted: false);
            open.RemoveAt(last);
        }

        List<SaveMark> committed = [.. open.TakeWhile(mark => mark.HasEnded)];
        committed.ForEach(mark => mark.Settle(isCommitted: true));
        open.RemoveRange(0, committed.Count);
    }
}
