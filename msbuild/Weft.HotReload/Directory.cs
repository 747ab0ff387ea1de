namespace Weft.HotReload;

/// <summary>What the build has noted of the assembly's enhanced code. <c>hot_reload/agent.rs</c> writes it.</summary>
internal sealed class Directory
{
    public Directory(byte[] data)
    {
        int start = BitConverter.ToInt32(data, data.Length - sizeof(int));
        using var reader = new BinaryReader(new MemoryStream(data, start, data.Length - start));
        for (int count = reader.ReadInt32(); count > 0; count--)
        {
            Fields[reader.ReadInt32()] = [reader.ReadInt32(), reader.ReadInt32(), reader.ReadInt32()];
        }

        for (int count = reader.ReadInt32(); count > 0; count--)
        {
            Fingerprints[reader.ReadInt32()] = reader.ReadUInt32();
        }

        for (int count = reader.ReadInt32(); count > 0; count--)
        {
            Slots[reader.ReadInt32()] = new Slot(reader);
        }

        HashOfNames = reader.ReadUInt32();
    }

    /// <summary>By intercepted field, the methods that load it, store it and take its address; zero if there are none.</summary>
    public Dictionary<int, int[]> Fields { get; } = [];

    /// <summary>By method that cannot be repaired, the fingerprint of the code that the compiler wrote.</summary>
    public Dictionary<int, uint> Fingerprints { get; } = [];

    /// <summary>By method that has code around its own.</summary>
    public Dictionary<int, Slot> Slots { get; } = [];

    public uint HashOfNames { get; }
}

/// <summary>A spare method. It was built with the code that goes around an edited method's, and takes that method's new code.</summary>
internal sealed class Slot
{
    public Slot(BinaryReader reader)
    {
        (Carrier, Token) = (reader.ReadInt32(), reader.ReadInt32());
        (Succeed, Fail, Suspend) = (reader.ReadInt32(), reader.ReadInt32(), reader.ReadInt32());
        for (int count = reader.ReadInt32(); count > 0; count--)
        {
            Shared.Add((reader.ReadInt32(), reader.ReadInt32()));
        }
    }

    /// <summary>The method that is to call the slot: the edited one, or the one to which around advice has moved its body.</summary>
    public int Carrier { get; }

    public int Token { get; }

    /// <summary>What an async method calls in place of <c>SetResult</c>; zero for any other.</summary>
    public int Succeed { get; }

    /// <summary>The same for <c>SetException</c>.</summary>
    public int Fail { get; }

    /// <summary>What it calls before it waits, if anything.</summary>
    public int Suspend { get; }

    /// <summary>The arguments that advice reads afterwards. The slot takes a reference to each, after all the others.</summary>
    public List<(int Number, int Type)> Shared { get; } = [];
}
