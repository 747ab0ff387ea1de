using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;

namespace Forge;

/// <summary>
/// Turns a small assembly's tables into a <c>#-</c> stream with all five pointer tables. Each one swaps its first and
/// last row, so that two members change owners and a reader that ignores the pointers is found out. The new metadata
/// takes the place of the assembly's managed resource, which must be large enough.
/// </summary>
internal static class PointerTables
{
    private static readonly TableIndex[] Indirect =
        [TableIndex.Field, TableIndex.MethodDef, TableIndex.Param, TableIndex.Event, TableIndex.Property];

    public static byte[] Add(byte[] file)
    {
        using var image = new PEReader(new MemoryStream(file));
        var reader = image.GetMetadataReader();
        var metadata = image.GetMetadata().GetContent().ToArray();
        var header = metadata.AsSpan().IndexOf("#~\0\0"u8) - 8;
        var start = BitConverter.ToInt32(metadata, header);

        var stream = new BlobBuilder();
        var tables = Tables(reader, metadata).ToList();
        stream.WriteBytes(metadata, start, 8);
        stream.WriteInt64(tables.Sum(table => 1L << (int)table.Index));
        stream.WriteBytes(metadata, start + 16, 8);
        tables.ForEach(table => stream.WriteInt32(table.Rows));
        tables.ForEach(table => stream.WriteBytes(table.Bytes));
        stream.WriteInt32(0);
        stream.Align(4);

        BitConverter.GetBytes(metadata.Length).CopyTo(metadata, header);
        BitConverter.GetBytes(stream.Count).CopyTo(metadata, header + 4);
        metadata[header + 9] = (byte)'-';
        byte[] rebuilt = [.. metadata, .. stream.ToArray()];

        var room = image.PEHeaders.CorHeader!.ResourcesDirectory;
        ArgumentOutOfRangeException.ThrowIfLessThan(room.Size, rebuilt.Length + 8);
        image.PEHeaders.TryGetDirectoryOffset(room, out var offset);
        rebuilt.CopyTo(file, offset + 8);
        BitConverter.GetBytes(room.RelativeVirtualAddress + 8).CopyTo(file, image.PEHeaders.CorHeaderStartOffset + 8);
        BitConverter.GetBytes(rebuilt.Length).CopyTo(file, image.PEHeaders.CorHeaderStartOffset + 12);
        return file;
    }

    private static IEnumerable<(TableIndex Index, int Rows, byte[] Bytes)> Tables(
        MetadataReader reader, byte[] metadata)
    {
        foreach (var table in Enum.GetValues<TableIndex>().Where(table => reader.GetTableRowCount(table) > 0))
        {
            var rows = reader.GetTableRowCount(table);
            if (Indirect.Contains(table))
            {
                var order = Enumerable.Range(1, rows).Select(row => row == 1 ? rows : row == rows ? 1 : row);
                yield return (table - 1, rows, [.. order.SelectMany(row => BitConverter.GetBytes((ushort)row))]);
            }

            var offset = reader.GetTableMetadataOffset(table);
            yield return (table, rows, metadata[offset..(offset + (rows * reader.GetTableRowSize(table)))]);
        }
    }
}
