using System.Reflection.Metadata;
using System.Security.Cryptography;

namespace Judge;

/// <summary>What is true of an assembly, as text by owner and topic. A list has one item a line.</summary>
internal sealed class Facts
{
    private readonly Dictionary<(string Owner, string Topic), string> values = [];

    /// <summary>Empty values are left out. A second value for one topic joins the first as a list.</summary>
    public void Add(string owner, string topic, string value)
    {
        if (value.Length > 0 && !values.TryAdd((owner, topic), value))
        {
            values[(owner, topic)] += "\n" + value;
        }
    }

    /// <summary>The same facts, with the lines that <paramref name="select"/> returns for each topic's.</summary>
    public Facts Select(Func<string, IEnumerable<string>, IEnumerable<string>> select)
    {
        var selected = new Facts();
        foreach (var ((owner, topic), value) in values)
        {
            selected.Add(owner, topic, string.Join("\n", select(topic, value.Split('\n'))));
        }

        return selected;
    }

    public static string Of(ReadOnlySpan<byte> bytes) =>
        bytes.Length <= 256 ? Convert.ToHexString(
            bytes) : $"{bytes.Length} bytes, SHA-256 {Convert.ToHexString(SHA256.HashData(bytes))}";

    public static string Of(MetadataReader reader, BlobHandle blob) => Of(reader.GetBlobBytes(blob));

    public static void Compare(
        Facts before, Facts after, Verdict verdict, Func<string, string, bool>? mayBeAdded = null)
    {
        foreach (var (key, was) in before.values)
        {
            if (!after.values.TryGetValue(key, out var now))
            {
                verdict.Fault($"{key.Owner}: lost its {key.Topic}: {was}");
            }
            else if (now != was)
            {
                var (wasLine, nowLine) = was.Split('\n').Append("(the end)").Zip(now.Split('\n').Append("(the end)"))
                    .First(pair => pair.First != pair.Second);
                verdict.Fault($"{key.Owner}: {key.Topic} changed from `{wasLine}` to `{nowLine}`");
            }
        }

        foreach (var (key, now) in after.values)
        {
            if (!before.values.ContainsKey(key) && mayBeAdded?.Invoke(key.Owner, key.Topic) != true)
            {
                verdict.Fault($"{key.Owner}: gained a {key.Topic}: {now}");
            }
        }
    }
}
