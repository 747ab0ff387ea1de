namespace Weft.Persistence.Querying;

/// <summary>All that a query's translation depends on, as a row of things and numbers.</summary>
internal sealed class QueryKey : IEquatable<QueryKey>
{
    private (object? Thing, int Number)[] parts = new (object?, int)[20];
    private int count;
    private int hash;

    public QueryKey Add(object? thing, int number = 0)
    {
        if (count == parts.Length)
        {
            Array.Resize(ref parts, 2 * count);
        }

        parts[count++] = (thing, number);
        hash = unchecked((((hash * 31) + number) * 31) + (thing?.GetHashCode() ?? 0));
        return this;
    }

    public bool Equals(QueryKey? other)
    {
        bool isSame = other?.count == count;
        for (int index = 0; isSame && index < count; index++)
        {
            isSame = parts[index].Number == other!.parts[index].Number && Equals(parts[index].Thing, other.parts[index].Thing);
        }

        return isSame;
    }

    public override bool Equals(object? obj) => Equals(obj as QueryKey);

    public override int GetHashCode() => hash;
}
