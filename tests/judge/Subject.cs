using System.Reflection.Metadata;
using System.Reflection.PortableExecutable;

namespace Judge;

/// <summary>One assembly under judgement, with its portable PDB if one matches.</summary>
internal sealed class Subject : IDisposable
{
    private readonly MetadataReaderProvider? symbols;

    public Subject(string path)
    {
        Path = path;
        Image = new PEReader(File.OpenRead(path), PEStreamOptions.PrefetchEntireImage);
        Metadata = Image.GetMetadataReader(MetadataReaderOptions.None);
        Names = new Names(Metadata);
        Image.TryOpenAssociatedPortablePdb(
            path, pdb => File.Exists(pdb) ? File.OpenRead(pdb) : null, out symbols, out var pdbPath);
        Pdb = symbols?.GetMetadataReader();
        PdbPath = pdbPath;
        IsDebugBuild = Metadata.GetCustomAttributes(EntityHandle.AssemblyDefinition).Select(Metadata.GetCustomAttribute)
            .Where(attribute => Names.Of(attribute.Constructor)
                .Contains(".DebuggableAttribute::", StringComparison.Ordinal))
            .Any(attribute => (Metadata.GetBlobBytes(attribute.Value)[3] & 1) != 0);
    }

    public string Path { get; }
    public PEReader Image { get; }
    public MetadataReader Metadata { get; }
    public Names Names { get; }
    public MetadataReader? Pdb { get; }

    /// <summary>Null when the PDB is embedded or missing.</summary>
    public string? PdbPath { get; }

    /// <summary>
    /// Both constructors of DebuggableAttribute keep "no optimisation" in the fourth byte of the value.
    /// </summary>
    public bool IsDebugBuild { get; }

    public CorHeader CorHeader => Image.PEHeaders.CorHeader!;

    public IEnumerable<MethodDefinitionHandle> MethodsWithIl => Metadata.TypeDefinitions
        .SelectMany(type => Metadata.GetTypeDefinition(type).GetMethods())
        .Where(method => Metadata.GetMethodDefinition(method).RelativeVirtualAddress != 0);

    /// <param name="name">Without its namespace and the word "Attribute".</param>
    public bool HasAttribute(EntityHandle parent, string name) => Metadata.GetCustomAttributes(parent)
        .Select(attribute => Names.Of(Metadata.GetCustomAttribute(attribute).Constructor))
        .Any(constructor => constructor.Contains($".{name}Attribute::", StringComparison.Ordinal));

    /// <summary>The method's type, and then each type in which that is nested.</summary>
    public IEnumerable<TypeDefinitionHandle> TypesAround(MethodDefinitionHandle method)
    {
        var type = Metadata.GetMethodDefinition(method).GetDeclaringType();
        for (; !type.IsNil; type = Metadata.GetTypeDefinition(type).GetDeclaringType())
        {
            yield return type;
        }
    }

    public BlobReader At(int address) => Image.GetSectionData(address).GetReader();

    public void Dispose()
    {
        symbols?.Dispose();
        Image.Dispose();
    }
}
