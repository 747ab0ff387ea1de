namespace Shop;

public interface ITagged
{
    ISet<string> Tags { get; }
}

/// <summary>A mixin: any class can have its interface.</summary>
public sealed class Tagging : ITagged
{
    public ISet<string> Tags { get; } = new SortedSet<string>();
}
