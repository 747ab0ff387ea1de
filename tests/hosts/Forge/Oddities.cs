using System.Reflection;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;

namespace Forge;

/// <summary>Assemblies at the edges of the format, and beyond them.</summary>
internal static class Oddities
{
    private static readonly byte[] ReturnNull = [(byte)ILOpCode.Ldnull, (byte)ILOpCode.Ret];

    public static byte[] Build(string kind, int size)
    {
        var draft = new Draft();
        var metadata = draft.Metadata;
        switch (kind)
        {
            case "methods":
                for (var index = 0; index < size - 2; index++)
                {
                    if (index % 100 == 0)
                    {
                        draft.Type($"T{index}", draft.Object);
                    }

                    draft.Answer($"M{index % 100}");
                }

                break;
            case "types":
                for (var index = 0; index < size - 2; index++)
                {
                    draft.Type($"T{index}", draft.Object);
                }

                break;
            case "string-heap":
                draft.Text(new string('s', size - HeapSize(HeapIndex.String) - 1));
                break;
            case "blob-heap":
                metadata.GetOrAddBlob(new byte[size - HeapSize(HeapIndex.Blob) - 4]);
                break;
            case "user-string-heap":
                metadata.GetOrAddUserString(new string('u', size / 2));
                break;
            case "nested-signature":
                draft.Type("Deep", draft.Object);
                draft.Method("Get", [.. Enumerable.Repeat((byte)SignatureTypeCode.SZArray, size),
                    (byte)SignatureTypeCode.Int32], ReturnNull);
                break;
            case "nested-types":
                draft.Type("Outermost", draft.Object);
                Nest(draft, size, row => row - 1);
                break;
            case "nesting-cycle":
                Nest(draft, size, row => row == 2 ? size + 1 : row - 1);
                break;
            case "base-type-cycle":
                for (var index = 0; index < size; index++)
                {
                    draft.Type($"T{index}", MetadataTokens.TypeDefinitionHandle(2 + ((index + 1) % size)));
                    draft.Method("Get", Coded(SignatureTypeKind.Class, MetadataTokens.TypeDefinitionHandle(2 + index)),
                        ReturnNull);
                }

                break;
            case "scope-cycle":
                for (var index = 0; index < size; index++)
                {
                    metadata.AddTypeReference(
                        MetadataTokens.TypeReferenceHandle(2 + ((index + 1) % size)), default, draft.Text($"R{index}"));
                }

                draft.Type("User", MetadataTokens.TypeReferenceHandle(2));
                draft.Method("Get", Coded(SignatureTypeKind.Class, MetadataTokens.TypeReferenceHandle(2)), ReturnNull);
                break;
            case "specification-cycle":
                var itself = Coded(SignatureTypeKind.Class, MetadataTokens.TypeSpecificationHandle(1));
                draft.Type("User", metadata.AddTypeSpecification(metadata.GetOrAddBlob(itself)));
                draft.Method("Get", itself, ReturnNull);
                break;
            case "switch-count":
                draft.Type("Liar", draft.Object);
                draft.Method("Get", [(byte)SignatureTypeCode.Object],
                    [(byte)ILOpCode.Ldc_i4_0, (byte)ILOpCode.Switch, .. BitConverter.GetBytes(size), .. ReturnNull]);
                break;
            case "argument-count":
                var generic = new BlobBuilder();
                generic.WriteByte((byte)SignatureTypeCode.GenericTypeInstance);
                generic.WriteBytes(Coded(SignatureTypeKind.Class, draft.Object));
                generic.WriteCompressedInteger(size);
                draft.Type("Liar", draft.Object);
                draft.Method("Get", generic.ToArray(), ReturnNull);
                break;
            case "mixed-mode":
                draft.Flags = 0;
                draft.Method("Native", [(byte)SignatureTypeCode.Void], [0xC3],
                    MethodImplAttributes.Native | MethodImplAttributes.Unmanaged);
                break;
            default:
                throw new ArgumentException($"unknown kind {kind}");
        }

        return draft.Finish();
    }

    private static void Nest(Draft draft, int count, Func<int, int> enclosingRow)
    {
        for (var index = 0; index < count; index++)
        {
            var type = draft.Type($"N{index}", draft.Object, TypeAttributes.NestedPublic);
            draft.Metadata.AddNestedType(
                type, MetadataTokens.TypeDefinitionHandle(enclosingRow(MetadataTokens.GetRowNumber(type))));
            draft.Answer("Get");
        }
    }

    private static byte[] Coded(SignatureTypeKind kind, EntityHandle type)
    {
        var blob = new BlobBuilder();
        blob.WriteByte((byte)kind);
        blob.WriteCompressedInteger(CodedIndex.TypeDefOrRefOrSpec(type));
        return blob.ToArray();
    }

    private static int HeapSize(HeapIndex heap)
    {
        using var image = new PEReader(new MemoryStream(new Draft().Finish()));
        return image.GetMetadataReader().GetHeapSize(heap);
    }
}
