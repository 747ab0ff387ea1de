using System.Globalization;
using Weft.Persistence.Generated;

namespace Weft.Persistence.Mapping;

/// <summary>Between a member's values and its column's. Neither method gets null.</summary>
internal interface IConverter
{
    Type StoredType { get; }

    object? ToStored(object value);

    /// <summary>Weft's own take only what they would store, since no query would find another spelling.</summary>
    object? FromStored(object stored);
}

/// <summary>An enum as <see cref="Enum.ToString()"/> writes it, but with the names that it had when it was compiled.</summary>
internal sealed class EnumText(bool isFlags) : IConverter
{
    private readonly Dictionary<string, ulong> values = [];
    private readonly Dictionary<ulong, string> words = [];

    public Type StoredType => typeof(string);

    public Type Type { get; set; } = null!;

    public void Add(string word, ulong bits)
    {
        values[word] = bits;
        if (!words.ContainsKey(bits))
        {
            words.Add(bits, word);
        }
    }

    public object ToStored(object value)
    {
        ulong bits = BitsOf(value);
        if (words.TryGetValue(bits, out string? word))
        {
            return word;
        }

        var parts = new Stack<string>();
        foreach (ulong flag in words.Keys.Where(it => isFlags && it != 0).OrderByDescending(it => it).Where(it => (bits & it) == it))
        {
            parts.Push(words[flag]);
            bits &= ~flag;
        }

        return bits == 0 && parts.Count > 0 ? string.Join(", ", parts) : Enum.Format(Type, value, "d");
    }

    public object FromStored(object stored)
    {
        string text = (string)stored;
        string[] parts = values.ContainsKey(text) ? [text] : text.Split([", "], StringSplitOptions.None);
        object value = Enum.ToObject(Type, parts.Aggregate(0UL, (bits, part) => bits | (values.TryGetValue(part, out ulong own) ? own : Number(part))));
        return text.Equals(ToStored(value)) ? value : throw new FormatException($"It is none of {string.Join(", ", words.Values)}.");
    }

    private static ulong Number(string text) => unchecked(
        long.TryParse(text, NumberStyles.AllowLeadingSign, CultureInfo.InvariantCulture, out long signed) ? (ulong)signed
        : ulong.TryParse(text, NumberStyles.None, CultureInfo.InvariantCulture, out ulong large) ? large
        : 0);

    private static ulong BitsOf(object value) => unchecked(Convert.GetTypeCode(value) switch
    {
        TypeCode.SByte => (byte)(sbyte)value,
        TypeCode.Int16 => (ushort)(short)value,
        TypeCode.Int32 => (uint)(int)value,
        TypeCode.Int64 => (ulong)(long)value,
        _ => Convert.ToUInt64(value, CultureInfo.InvariantCulture),
    });
}

/// <summary>A bool as one of two words.</summary>
internal sealed class Words(string yes, string no) : IConverter
{
    public Type StoredType => typeof(string);

    public object ToStored(object value) => (bool)value ? yes : no;

    public object FromStored(object stored) => yes.Equals(stored) || (no.Equals(stored) ? false : throw new FormatException($"It is neither {yes} nor {no}."));
}

/// <summary>A struct, such as a strongly typed id, as its one member.</summary>
internal sealed class Wrapper(Factory factory, string names, Type inner) : IConverter
{
    public Type StoredType => inner;

    /// <summary>That of the member's field, and then those of the properties that only return it.</summary>
    public string[] Names { get; } = names.Split('\t');

    public object? ToStored(object value) => ((IStoredFields)value).Read(0);

    public object FromStored(object stored)
    {
        var value = (IStoredFields)factory.Create();
        value.Write(0, stored);
        return value;
    }
}

/// <summary>A row's version as an <c>int</c>, or as eight bytes with the highest first.</summary>
internal sealed class NarrowVersion(bool isBytes) : IConverter
{
    public Type StoredType => typeof(long);

    public object? ToStored(object value) => value switch
    {
        int number => (long)number,
        byte[] { Length: sizeof(long) } bytes => bytes.Aggregate(0L, (version, next) => (version << 8) | next),
        _ => null,
    };

    public object FromStored(object stored) => isBytes
        ? Enumerable.Range(1, sizeof(long)).Select(place => unchecked((byte)((long)stored >> (8 * (sizeof(long) - place))))).ToArray()
        : checked((int)(long)stored);
}
