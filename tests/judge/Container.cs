using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;

namespace Judge;

/// <summary>What lies outside the metadata: headers, Win32 resources and field data.</summary>
internal static class Container
{
    /// <summary>ReadyToRun hides the machine type under a mask for Windows, Linux, macOS or FreeBSD.</summary>
    private static readonly int[] SystemMasks = [0, 0x7B79, 0x4644, 0xADC4];

    public const string CodePage = "Win32 code page";

    public static void Compare(Subject before, Subject after, Verdict verdict, string? mayLose = null)
    {
        var readyToRun = before.CorHeader.ManagedNativeHeaderDirectory.Size != 0;
        Facts Kept(Subject subject) => Collect(subject, readyToRun).Select((topic, lines) => topic == mayLose ? [] : lines);
        Facts.Compare(Kept(before), Kept(after), verdict);
        if (readyToRun && !File.ReadAllBytes(before.Path).AsSpan().SequenceEqual(File.ReadAllBytes(after.Path)))
        {
            CheckIlOnly(before, after, verdict);
        }

        var wasAligned = FieldData(before).Where(data => data.Address % data.Alignment == 0).Select(data => data.Field)
            .ToHashSet();
        foreach (var data in FieldData(after)
            .Where(data => data.Address % data.Alignment != 0 && wasAligned.Contains(data.Field)))
        {
            verdict.Fault($"{data.Field}: its data lost its alignment of {data.Alignment}");
        }
    }

    private static Facts Collect(Subject subject, bool readyToRun)
    {
        const string Owner = "the image";
        var facts = new Facts();
        var (coff, pe, cor) =
            (subject.Image.PEHeaders.CoffHeader, subject.Image.PEHeaders.PEHeader!, subject.CorHeader);
        var entryPoint = cor.EntryPointTokenOrRelativeVirtualAddress;
        facts.Add(
            Owner, "entry point", entryPoint == 0 ? "" : subject.Names.Of(MetadataTokens.EntityHandle(entryPoint)));
        facts.Add(Owner, "subsystem", $"{pe.Subsystem} {pe.MajorSubsystemVersion}.{pe.MinorSubsystemVersion}");
        facts.Add(
            Owner, "runtime",
            $"{cor.MajorRuntimeVersion}.{cor.MinorRuntimeVersion} "
            + $"{cor.Flags & ~(CorFlags.ILOnly | CorFlags.ILLibrary)}");
        if (!readyToRun)
        {
            facts.Add(Owner, "machine", $"{coff.Machine} {pe.Magic} {cor.Flags}");
            facts.Add(Owner, "characteristics", $"{coff.Characteristics}; {pe.DllCharacteristics}");
            facts.Add(
                Owner, "memory",
                $"{pe.ImageBase:x} {pe.SizeOfStackReserve} {pe.SizeOfStackCommit} "
                + $"{pe.SizeOfHeapReserve} {pe.SizeOfHeapCommit}");
        }

        if (pe.ResourceTableDirectory.Size != 0)
        {
            Win32Directory(subject, subject.At(pe.ResourceTableDirectory.RelativeVirtualAddress), 0, "", facts);
        }

        foreach (var data in FieldData(subject).Where(data => !Names.IsInjected(data.Field)))
        {
            facts.Add(data.Field, "data", Facts.Of(subject.At(data.Address).ReadBytes(data.Size)));
        }

        return facts;
    }

    private static void CheckIlOnly(Subject before, Subject after, Verdict verdict)
    {
        if (after.CorHeader.ManagedNativeHeaderDirectory.Size != 0
            || (after.CorHeader.Flags & (CorFlags.ILOnly | CorFlags.ILLibrary)) != CorFlags.ILOnly)
        {
            verdict.Fault("the image: it is still marked as ReadyToRun");
        }

        var header = before.At(before.CorHeader.ManagedNativeHeaderDirectory.RelativeVirtualAddress);
        header.Offset = 8;
        var wasAnyCpu = (header.ReadUInt32() & 1) != 0;
        var (was, now) = (before.Image.PEHeaders.CoffHeader.Machine, after.Image.PEHeaders.CoffHeader.Machine);
        if (wasAnyCpu ? now != Machine.I386 : !Enum.IsDefined(now) || !SystemMasks.Contains((int)was ^ (int)now))
        {
            verdict.Fault($"the image: ReadyToRun machine {was:x} became {now}");
        }
    }

    private static void Win32Directory(Subject subject, BlobReader tree, int offset, string path, Facts facts)
    {
        const uint HighBit = 0x8000_0000;
        tree.Offset = offset + 12;
        for (var left = tree.ReadUInt16() + tree.ReadUInt16(); left > 0; left--)
        {
            var (id, target, entry) = (tree.ReadUInt32(), tree.ReadUInt32(), tree);
            var name = $"{path}/#{id}";
            if (id >= HighBit)
            {
                entry.Offset = (int)(id - HighBit);
                name = $"{path}/{entry.ReadUTF16(entry.ReadUInt16() * 2)}";
            }

            if (target >= HighBit)
            {
                Win32Directory(subject, tree, (int)(target - HighBit), name, facts);
                continue;
            }

            entry.Offset = (int)target;
            var content = subject.At(entry.ReadInt32()).ReadBytes(entry.ReadInt32());
            facts.Add("the image", "Win32 resource", $"{name} {Facts.Of(content)}");
            facts.Add("the image", CodePage, $"{name} {entry.ReadUInt32()}");
        }
    }

    private static IEnumerable<(string Field, int Address, int Size, int Alignment)> FieldData(Subject subject)
    {
        var reader = subject.Metadata;
        foreach (var handle in reader.FieldDefinitions)
        {
            var field = reader.GetFieldDefinition(handle);
            if (field.GetRelativeVirtualAddress() is not 0 and var address)
            {
                var (size, alignment) = Measure(reader, field);
                yield return (subject.Names.Of(handle), address, size, alignment);
            }
        }
    }

    private static (int Size, int Alignment) Measure(MetadataReader reader, FieldDefinition field)
    {
        var signature = reader.GetBlobReader(field.Signature);
        signature.ReadSignatureHeader();
        var code = signature.ReadSignatureTypeCode();
        while (code is SignatureTypeCode.RequiredModifier or SignatureTypeCode.OptionalModifier)
        {
            signature.ReadTypeHandle();
            code = signature.ReadSignatureTypeCode();
        }

        if (code == SignatureTypeCode.TypeHandle
            && signature.ReadTypeHandle() is { Kind: HandleKind.TypeDefinition } type)
        {
            var layout = reader.GetTypeDefinition((TypeDefinitionHandle)type).GetLayout();
            return (Math.Max(layout.Size, 1), Math.Max(layout.PackingSize, 1));
        }

        var width = code switch
        {
            SignatureTypeCode.Char or SignatureTypeCode.Int16 or SignatureTypeCode.UInt16 => 2,
            SignatureTypeCode.Int32 or SignatureTypeCode.UInt32 or SignatureTypeCode.Single => 4,
            SignatureTypeCode.Int64 or SignatureTypeCode.UInt64 or SignatureTypeCode.Double => 8,
            _ => 1,
        };
        return (width, width);
    }
}
