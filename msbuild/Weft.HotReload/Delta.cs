using System.Linq.Expressions;
using System.Reflection;
using System.Text;

namespace Weft.HotReload;

/// <summary>Gives methods other bodies. It adds no row and no byte to a heap, so the compiler's next edit still fits.</summary>
internal sealed class Delta(Module module, Baseline baseline)
{
    /// <summary>The most edits that can have come between two repairs.</summary>
    private const int MostEdits = 10_000;

    private static readonly Lazy<Action<Assembly, byte[], byte[]>> ApplyUpdate = new(FindApplyUpdate);

    /// <summary>Never more than the runtime has. Each edit adds one.</summary>
    private int guids = 1;

    public static void WarmUp()
    {
        try
        {
            _ = ApplyUpdate.Value;
        }
        catch (NotSupportedException)
        {
            // It is said when there is something to repair.
        }
    }

    public void Apply(SortedDictionary<int, IEnumerable<byte>> bodies)
    {
        if (bodies.Count == 0)
        {
            return;
        }

        var (code, rows) = (new List<byte>(new byte[4]), new List<byte>());
        foreach (KeyValuePair<int, IEnumerable<byte>> body in bodies)
        {
            (int flags, int name, int signature) = baseline.Row(body.Key);
            rows.Put(code.Count, flags, name, signature, 0);
            code.AddRange(body.Value);
            code.Align();
        }

        // A delta repeats the runtime's GUID heap. One that is too short is refused with no harm, and one too long would stay.
        (byte[] tables, byte[] il) = (Tables([.. bodies.Keys], rows), [.. code]);
        for (int most = guids + MostEdits; ; guids++)
        {
            try
            {
                ApplyUpdate.Value(module.Assembly, Metadata(tables), il);
                return;
            }
            catch (InvalidOperationException) when (guids < most && !System.Diagnostics.Debugger.IsAttached)
            {
            }
        }
    }

    /// <summary>In a delta, every index has four bytes.</summary>
    private static byte[] Tables(int[] methods, List<byte> rows)
    {
        const int Version = 2 | (0xA7 << 16) | (1 << 24);
        const int Present = 1 | (1 << Baseline.MethodDef) | (1 << 0x1E) | (1 << 0x1F); // With Module, EncLog and EncMap.
        var tables = new List<byte>();
        tables.Put(0, Version, Present, 0, 0, 0, 1, methods.Length, methods.Length, methods.Length);
        tables.AddRange(new byte[2]);
        tables.Put(0, 1, 0, 0);
        tables.AddRange(rows);
        tables.Put([.. methods.SelectMany(method => new[] { method, 0 }), .. methods, 0]);
        tables.Align();
        return [.. tables];
    }

    private byte[] Metadata(byte[] tables)
    {
        byte[] guidHeap = [.. module.ModuleVersionId.ToByteArray(), .. new byte[16 * (guids - 1)]];
        (string Name, byte[] Bytes)[] streams =
            [("#-", tables), ("#Strings", []), ("#US", []), ("#GUID", guidHeap), ("#Blob", []), ("#JTD", [])];
        var root = new List<byte>();
        root.Put(0x424A5342, 0x10001, 0, 12);
        root.AddRange(Encoding.ASCII.GetBytes("v4.0.30319\0\0"));
        root.Put(streams.Length << 16);
        int offset = root.Count + streams.Sum(stream => 8 + ((stream.Name.Length + 4) & ~3));
        foreach ((string name, byte[] bytes) in streams)
        {
            root.Put(offset, bytes.Length);
            root.AddRange(Encoding.ASCII.GetBytes(name + '\0'));
            root.Align();
            offset += bytes.Length;
        }

        return [.. root, .. streams.SelectMany(stream => stream.Bytes), .. new byte[4]];
    }

    /// <summary>It takes spans, which neither .NET Standard 2.0 nor reflection can pass.</summary>
    private static Action<Assembly, byte[], byte[]> FindApplyUpdate()
    {
        // Mono numbers the generations of an assembly, so it would take the compiler's next edit amiss.
        Assembly? core = Type.GetType("Mono.RuntimeStructs") is null ? typeof(object).Assembly : null;
        MethodInfo method = core?.GetType("System.Reflection.Metadata.MetadataUpdater")?.GetMethod("ApplyUpdate")
            ?? throw new NotSupportedException("this runtime takes no repairs");
        Type span = method.GetParameters()[1].ParameterType;
        ParameterExpression[] given = [.. new[] { typeof(Assembly), typeof(byte[]), typeof(byte[]) }.Select(Expression.Parameter)];
        Expression call = Expression.Call(
            method, given[0], Expression.Convert(given[1], span), Expression.Convert(given[2], span), Expression.Default(span));
        return Expression.Lambda<Action<Assembly, byte[], byte[]>>(call, given).Compile();
    }
}
