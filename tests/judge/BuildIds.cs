using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;
using System.Security.Cryptography;

namespace Judge;

/// <summary>The values by which tools match a build: the MVID, the PDB's id and the PDB's checksum.</summary>
internal static class BuildIds
{
    public static void Check(Subject before, Subject after, Change change, Verdict verdict)
    {
        var mvid = Mvid(after);
        if (verdict.Wrapped > 0 && mvid == Mvid(before))
        {
            verdict.Fault("the code changed but the MVID did not");
        }

        if (change != Change.Copy && before.Image.GetSectionData(".mvid").Length > 0
            && after.Image.GetSectionData(".mvid") is var section
            && (section.Length < 16 || section.GetReader().ReadGuid() != mvid))
        {
            verdict.Fault("the .mvid section does not hold the MVID");
        }

        if (verdict.Wrapped > 0 && PdbIds(before).Intersect(PdbIds(after)).Any())
        {
            verdict.Fault("the code changed but still names the old PDB");
        }

        if (before.Pdb is null)
        {
            return;
        }

        if (after.Pdb is null || (before.PdbPath is null) != (after.PdbPath is null))
        {
            verdict.Fault(
                $"the {(before.PdbPath is null ? "embedded" : "separate")} PDB is gone, or its id does not match");
            return;
        }

        CheckPdb(before, after, after.Pdb, verdict);
    }

    private static unsafe void CheckPdb(Subject before, Subject after, MetadataReader pdb, Verdict verdict)
    {
        var header = pdb.DebugMetadataHeader!;
        if (!PdbIds(after).Contains(new BlobContentId(header.Id)))
        {
            verdict.Fault("the CodeView entry does not hold the PDB's id");
        }

        if (pdb.MethodDebugInformation.Count is not 0 and var rows
            && rows != after.Metadata.GetTableRowCount(TableIndex.MethodDef))
        {
            verdict.Fault("the PDB does not have one row per method");
        }

        if (Entries(after, DebugDirectoryEntryType.PdbChecksum)
            .Count() < Entries(before, DebugDirectoryEntryType.PdbChecksum).Count())
        {
            verdict.Fault("the PDB checksum is gone");
        }

        var content = new ReadOnlySpan<byte>(pdb.MetadataPointer, pdb.MetadataLength).ToArray();
        Array.Clear(content, header.IdStartOffset, header.Id.Length);
        foreach (var entry in Entries(after, DebugDirectoryEntryType.PdbChecksum)
            .Select(after.Image.ReadPdbChecksumDebugDirectoryData))
        {
            if (!entry.Checksum.SequenceEqual(
                CryptographicOperations.HashData(new HashAlgorithmName(entry.AlgorithmName), content)))
            {
                verdict.Fault("the PDB checksum is wrong");
            }
        }
    }

    private static Guid Mvid(Subject subject) => subject.Metadata.GetGuid(subject.Metadata.GetModuleDefinition().Mvid);

    private static IEnumerable<DebugDirectoryEntry> Entries(Subject subject, DebugDirectoryEntryType type) =>
        subject.Image.ReadDebugDirectory().Where(entry => entry.Type == type);

    private static IEnumerable<BlobContentId> PdbIds(Subject subject) =>
        Entries(subject, DebugDirectoryEntryType.CodeView)
        .Select(entry => new BlobContentId(subject.Image.ReadCodeViewDebugDirectoryData(entry).Guid, entry.Stamp));
}
