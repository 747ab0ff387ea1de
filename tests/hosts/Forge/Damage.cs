using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;

namespace Forge;

/// <summary>One well-aimed change to a compiled assembly, of the kind that a faulty rewriter makes.</summary>
internal static class Damage
{
    public static byte[] Apply(string kind, byte[] file)
    {
        using var image = new PEReader(new MemoryStream([.. file]));
        var reader = image.GetMetadataReader();
        switch (kind)
        {
            case "misaligned-data":
                var address = Table(TableIndex.FieldRva);
                var data = Offset(BitConverter.ToInt32(file, address));
                Array.Copy(file, data, file, data - 4, 16);
                BitConverter.GetBytes(BitConverter.ToInt32(file, address) - 4).CopyTo(file, address);
                break;
            case "unsorted-attributes":
                var size = reader.GetTableRowSize(TableIndex.CustomAttribute);
                var rows = file.AsSpan(Table(TableIndex.CustomAttribute), size * reader.CustomAttributes.Count);
                rows.ToArray().Chunk(size).Reverse().SelectMany(row => row).ToArray().CopyTo(rows);
                break;
            case "pdb-checksum":
                file[Debug(DebugDirectoryEntryType.PdbChecksum) + "SHA256\0".Length] ^= 1;
                break;
            case "pdb-id":
                file[Debug(DebugDirectoryEntryType.CodeView) + "RSDS".Length] ^= 1;
                break;
            default:
                throw new ArgumentException($"unknown damage {kind}");
        }

        return file;

        int Table(TableIndex table) => image.PEHeaders.MetadataStartOffset + reader.GetTableMetadataOffset(table);
        int Debug(DebugDirectoryEntryType type) =>
            image.ReadDebugDirectory().Single(entry => entry.Type == type).DataPointer;
        int Offset(int rva) =>
            image.PEHeaders.TryGetDirectoryOffset(new DirectoryEntry(rva, 1), out var offset) ? offset : -1;
    }
}
