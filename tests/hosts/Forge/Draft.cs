using System.Reflection;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;

namespace Forge;

/// <summary>
/// A .NET 10 program under construction. Its entry point, <c>Program.Main</c>, comes last and returns 42.
/// </summary>
internal sealed class Draft
{
    private readonly MethodBodyStreamEncoder bodies = new(new BlobBuilder());

    public Draft()
    {
        Metadata.AddModule(
            0, Text("Forged.dll"), Metadata.GetOrAddGuid(new Guid(1, 2, 3, new byte[8])), default, default);
        Metadata.AddAssembly(Text("Forged"), new Version(1, 0, 0, 0), default, default, 0, AssemblyHashAlgorithm.Sha1);
        var token = Metadata.GetOrAddBlob(Convert.FromHexString("B03F5F7F11D50A3A"));
        var runtime =
            Metadata.AddAssemblyReference(Text("System.Runtime"), new Version(10, 0, 0, 0), default, token, 0, default);
        Object = Metadata.AddTypeReference(runtime, Text("System"), Text("Object"));
        Type("<Module>", default);
    }

    public MetadataBuilder Metadata { get; } = new();
    public TypeReferenceHandle Object { get; }
    public CorFlags Flags { get; set; } = CorFlags.ILOnly;

    public StringHandle Text(string text) => Metadata.GetOrAddString(text);

    /// <summary>Starts a type, which owns the methods that are added next.</summary>
    public TypeDefinitionHandle Type(string name, EntityHandle baseType, TypeAttributes attributes = default) =>
        Metadata.AddTypeDefinition(
            attributes,
            default,
            Text(name),
            baseType,
            MetadataTokens.FieldDefinitionHandle(1),
            MetadataTokens.MethodDefinitionHandle(Metadata.GetRowCount(TableIndex.MethodDef) + 1));

    /// <summary>Adds a static method without parameters, from the bytes of its return type and of its code.</summary>
    public MethodDefinitionHandle Method(
        string name, byte[] returnType, byte[] code, MethodImplAttributes kind = default)
    {
        var il = new InstructionEncoder(new BlobBuilder());
        il.CodeBuilder.WriteBytes(code);
        byte[] signature = [0, 0, .. returnType];
        return Metadata.AddMethodDefinition(
            MethodAttributes.Public | MethodAttributes.Static,
            kind,
            Text(name),
            Metadata.GetOrAddBlob(signature),
            bodies.AddMethodBody(il),
            MetadataTokens.ParameterHandle(1));
    }

    public MethodDefinitionHandle Answer(string name) =>
        Method(name, [(byte)SignatureTypeCode.Int32], [(byte)ILOpCode.Ldc_i4_s, 42, (byte)ILOpCode.Ret]);

    public byte[] Finish()
    {
        Type("Program", Object);
        var callee = BitConverter.GetBytes(MetadataTokens.GetToken(Answer("Answer")));
        var main =
            Method("Main", [(byte)SignatureTypeCode.Int32], [(byte)ILOpCode.Call, .. callee, (byte)ILOpCode.Ret]);
        var image = new BlobBuilder();
        new ManagedPEBuilder(
            PEHeaderBuilder.CreateExecutableHeader(),
            new MetadataRootBuilder(Metadata, suppressValidation: true),
            bodies.Builder,
            strongNameSignatureSize: 0,
            entryPoint: main,
            flags: Flags,
            deterministicIdProvider: _ => default).Serialize(image);
        return image.ToArray();
    }
}
