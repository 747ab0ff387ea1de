namespace Weft.HotReload.Generator;

/// <summary>FNV-1a with 64 bits. Unlike a string's own hash, it is the same in every process.</summary>
internal sealed class Digest
{
    private ulong state = 0xCBF29CE484222325;

    /// <summary>Mixed once more, so that digests can be summed where their order does not count.</summary>
    public ulong Value => (state ^ (state >> 29)) * 0xBF58476D1CE4E5B9;

    public Digest Add(ulong number)
    {
        state = (state ^ number) * 0x100000001B3;
        return this;
    }

    public Digest Add(string text)
    {
        foreach (char unit in text)
        {
            Add(unit);
        }

        return Add((ulong)text.Length);
    }
}
