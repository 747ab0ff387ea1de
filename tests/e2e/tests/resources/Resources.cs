// Prints its own resources as System.Reflection.Metadata and the runtime see them.
using System.Reflection;
using System.Reflection.PortableExecutable;
using System.Text;

[assembly: AssemblyCompany("Größe & Co")]
[assembly: AssemblyFileVersion("1.2.3.4")]

var assembly = Assembly.GetExecutingAssembly();
foreach (var name in assembly.GetManifestResourceNames())
{
    using var stream = assembly.GetManifestResourceStream(name);
    Console.WriteLine($"managed {name}: {(stream is null ? "linked" : new StreamReader(stream).ReadToEnd())}");
}

using var image = new PEReader(File.OpenRead(assembly.Location));
var root = image.PEHeaders.PEHeader!.ResourceTableDirectory.RelativeVirtualAddress;
Walk("win32 ", 0);

void Walk(string path, int offset)
{
    var table = image.GetSectionData(root + offset + 12).GetReader();
    for (var count = table.ReadUInt16() + table.ReadUInt16(); count > 0; count--)
    {
        var (name, target) = (table.ReadInt32(), table.ReadInt32());
        var child = $"{path}/{(name < 0 ? Text(name & int.MaxValue) : name)}";
        if (target < 0)
        {
            Walk(child, target & int.MaxValue);
            continue;
        }

        var leaf = image.GetSectionData(root + target).GetReader();
        var data = image.GetSectionData(leaf.ReadInt32()).GetContent(0, leaf.ReadInt32());
        Console.WriteLine($"{child} page {leaf.ReadInt32()}: {Convert.ToHexString(data.AsSpan())}");
    }
}

string Text(int offset)
{
    var reader = image.GetSectionData(root + offset).GetReader();
    return Encoding.Unicode.GetString(reader.ReadBytes(2 * reader.ReadUInt16()));
}
