using System.Reflection;

namespace Weft.HotReload;

/// <summary>The assembly's file, for what reflection does not tell: the rows of its methods, and their code before any edit.</summary>
/// <remarks>The layout is that of ECMA-335, II.24 and II.25. The runtime has loaded the file, so it is sound.</remarks>
internal sealed class Baseline
{
    public const int TypeRef = 0x01;
    public const int MethodDef = 0x06;
    public const int TypeSpec = 0x1B;
    public const int AssemblyRef = 0x23;
    private const int TypeDef = 0x02;
    private const int Field = 0x04;
    private const int Param = 0x08;
    private const int InterfaceImpl = 0x09;
    private const int MemberRef = 0x0A;
    private const int ModuleRef = 0x1A;

    private readonly byte[] file;
    private readonly int[] rowCounts = new int[64];
    private readonly int header;
    private readonly int strings;
    private readonly int stringWidth;
    private readonly int blobWidth;
    private readonly (int Start, int RowSize) types;
    private readonly (int Start, int RowSize) methods;
    private readonly (int Start, int RowSize) memberRefs;

    public Baseline(Module module)
    {
        string path = module.Assembly.Location;
        file = path.Length > 0 ? File.ReadAllBytes(path) : throw new NotSupportedException("it was not loaded from a file");
        header = Int32(0x3C);
        bool is64Bit = UInt16(header + 24) == 0x20B;
        int root = Offset(Int32(Offset(Int32(header + 24 + (is64Bit ? 224 : 208))) + 8));
        Dictionary<string, int> streams = Streams(root);
        strings = streams["#Strings"];

        int tables = streams.TryGetValue("#~", out int found) ? found : throw Rewritten();
        int Width(int flag) => (file[tables + 6] & flag) == 0 ? 2 : 4;
        (stringWidth, int guidWidth, blobWidth) = (Width(1), Width(2), Width(4));
        int at = tables + 24;
        foreach (int table in Enumerable.Range(0, 64).Where(it => (BitConverter.ToUInt64(file, tables + 8) >> it & 1) != 0))
        {
            rowCounts[table] = Int32(at);
            at += 4;
        }

        int version = streams["#GUID"] + (16 * (Index(at + 2 + stringWidth, guidWidth) - 1));
        if (new Guid([.. file.Skip(version).Take(16)]) != module.ModuleVersionId)
        {
            throw new NotSupportedException("its file has been replaced");
        }

        int anyType = Coded(2, TypeDef, TypeRef, TypeSpec);
        at += 2 + stringWidth + (3 * guidWidth);
        at += rowCounts[TypeRef] * (Coded(2, ModuleRef, AssemblyRef, TypeRef) + (2 * stringWidth));
        types = (at, 4 + (2 * stringWidth) + anyType + Coded(0, Field) + Coded(0, MethodDef));
        at += rowCounts[TypeDef] * types.RowSize;
        at += rowCounts[Field] * (2 + stringWidth + blobWidth);
        methods = (at, 8 + stringWidth + blobWidth + Coded(0, Param));
        at += (rowCounts[MethodDef] * methods.RowSize) + (rowCounts[Param] * (4 + stringWidth));
        at += rowCounts[InterfaceImpl] * (Coded(0, TypeDef) + anyType);
        memberRefs = (at, Coded(3, TypeDef, TypeRef, ModuleRef, MethodDef, TypeSpec) + stringWidth + blobWidth);
    }

    public static NotSupportedException Rewritten() => new("another tool has rewritten it after Weft");

    public int RowCount(int table) => rowCounts[table];

    public bool Has(int method) => (method & 0xFFFFFF) <= rowCounts[MethodDef];

    public IEnumerable<int> MethodsOfInterfaces()
    {
        int width = Coded(0, MethodDef);
        int First(int type) => type < rowCounts[TypeDef]
            ? Index(types.Start + ((type + 1) * types.RowSize) - width, width)
            : rowCounts[MethodDef] + 1;
        return Enumerable.Range(0, rowCounts[TypeDef])
            .Where(type => ((TypeAttributes)Int32(types.Start + (type * types.RowSize))).HasFlag(TypeAttributes.Interface))
            .SelectMany(type => Enumerable.Range(MethodDef << 24 | First(type), First(type + 1) - First(type)));
    }

    /// <summary>Of all methods and member references, in order.</summary>
    public uint HashOfNames()
    {
        var hash = new Hash();
        IEnumerable<int> names = Enumerable.Range(0, rowCounts[MethodDef]).Select(row => methods.Start + (row * methods.RowSize) + 8)
            .Concat(Enumerable.Range(1, rowCounts[MemberRef]).Select(row => memberRefs.Start + (row * memberRefs.RowSize) - blobWidth - stringWidth));
        foreach (int name in names)
        {
            for (int at = strings + Index(name, stringWidth); file[at] != 0; at++)
            {
                hash.Add(file[at]);
            }
        }

        return hash.Value;
    }

    /// <summary>The cells of a method's row after its address, with the two of its flags as one.</summary>
    public (int Flags, int Name, int Signature) Row(int method)
    {
        int row = RowOffset(method);
        return (Int32(row + 4), Index(row + 8, stringWidth), Index(row + 8 + stringWidth, blobWidth));
    }

    /// <summary>The method's body with its header and handlers, and its code alone. Both are empty if it has none.</summary>
    public (ArraySegment<byte> Body, ArraySegment<byte> Code) Body(int method)
    {
        int address = Int32(RowOffset(method));
        if (address == 0)
        {
            return (new([]), new([]));
        }

        int start = Offset(address);
        bool isTiny = (file[start] & 3) == 2;
        ArraySegment<byte> code = isTiny ? new(file, start + 1, file[start] >> 2) : new(file, start + 12, Int32(start + 4));
        int end = code.Offset + code.Count;
        if (!isTiny && (file[start] & 8) != 0)
        {
            end = (end + 3) & ~3;
            end += (file[end] & 0x40) == 0 ? file[end + 1] : Int32(end) >>> 8;
        }

        return (new(file, start, end - start), code);
    }

    private int RowOffset(int method) => methods.Start + (((method & 0xFFFFFF) - 1) * methods.RowSize);

    private Dictionary<string, int> Streams(int root)
    {
        var streams = new Dictionary<string, int>();
        int at = root + 20 + Int32(root + 12);
        for (int count = UInt16(at - 2); count > 0; count--)
        {
            int length = Array.IndexOf(file, (byte)0, at + 8) - (at + 8);
            streams[System.Text.Encoding.ASCII.GetString(file, at + 8, length)] = root + Int32(at);
            at += 8 + ((length + 4) & ~3);
        }

        return streams;
    }

    private int Offset(int address)
    {
        int section = header + 24 + UInt16(header + 20);
        while (address < Int32(section + 12) || address - Int32(section + 12) >= Int32(section + 16))
        {
            section += 40;
        }

        return address - Int32(section + 12) + Int32(section + 20);
    }

    private int Coded(int tagBits, params int[] tables) => tables.All(table => rowCounts[table] < 1 << (16 - tagBits)) ? 2 : 4;

    private int Index(int at, int width) => width == 2 ? UInt16(at) : Int32(at);

    private int Int32(int at) => BitConverter.ToInt32(file, at);

    private int UInt16(int at) => BitConverter.ToUInt16(file, at);
}
