using System.Collections.Immutable;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;

namespace Judge;

/// <summary>Says what each row means without using a token, so that rows can be matched after renumbering.</summary>
internal sealed class Names : ISignatureTypeProvider<string, object?>
{
    private readonly MetadataReader reader;
    private readonly Dictionary<EntityHandle, string> known = [];
    private readonly Dictionary<string, EntityHandle> definitions = [];

    public Names(MetadataReader reader)
    {
        this.reader = reader;
        foreach (var handle in reader.TypeDefinitions)
        {
            var type = reader.GetTypeDefinition(handle);
            var owner = Of(handle);
            foreach (var member in type.GetFields())
            {
                var field = reader.GetFieldDefinition(member);
                Define(member, $"field {owner}::{Text(field.Name)} {field.DecodeSignature(this, null)}");
            }

            foreach (var member in type.GetMethods())
            {
                var method = reader.GetMethodDefinition(member);
                var name = Define(
                    member, $"method {owner}::{Text(method.Name)}{Signature(method.DecodeSignature(this, null))}");
                foreach (var parameter in method.GetParameters())
                {
                    Define(parameter, $"parameter {reader.GetParameter(parameter).SequenceNumber} of {name}");
                }
            }

            foreach (var member in type.GetProperties())
            {
                var property = reader.GetPropertyDefinition(member);
                Define(member,
                    $"property {owner}::{Text(property.Name)}{Signature(property.DecodeSignature(this, null))}");
            }

            foreach (var member in type.GetEvents())
            {
                Define(member, $"event {owner}::{Text(reader.GetEventDefinition(member).Name)}");
            }

            foreach (var member in type.GetInterfaceImplementations())
            {
                Define(member, $"{owner} implements {Of(reader.GetInterfaceImplementation(member).Interface)}");
            }
        }
    }

    /// <summary>Whether the name belongs to, or mentions, a type that Weft added.</summary>
    public static bool IsInjected(string name) => name.Contains("<Weft>", StringComparison.Ordinal);

    public EntityHandle Find(string name) => definitions.GetValueOrDefault(name);

    public string Of(EntityHandle handle)
    {
        if (handle.IsNil)
        {
            return "nothing";
        }

        return known.TryGetValue(handle, out var name) ? name : known[handle] = Describe(handle);
    }

    public string List<T>(IEnumerable<T> handles, Func<T, EntityHandle> entity) =>
        string.Join("\n", handles.Select(handle => Of(entity(handle))));

    public ImmutableArray<string> Locals(StandaloneSignatureHandle handle) =>
        handle.IsNil ? [] : reader.GetStandaloneSignature(handle).DecodeLocalSignature(this, null);

    /// <summary>
    /// Two definitions may look alike, as private-scope members do. Their order then tells them apart.
    /// </summary>
    private string Define(EntityHandle handle, string name)
    {
        var unique = name;
        for (var twin = 2; !definitions.TryAdd(unique, handle); twin++)
        {
            unique = $"{name} #{twin}";
        }

        return known[handle] = unique;
    }

    private string Describe(EntityHandle handle)
    {
        switch (handle.Kind)
        {
            case HandleKind.ModuleDefinition:
                return "the module";
            case HandleKind.AssemblyDefinition:
                return "the assembly";
            case HandleKind.TypeDefinition:
                var type = reader.GetTypeDefinition((TypeDefinitionHandle)handle);
                var outer = type.GetDeclaringType();
                return Define(handle, (outer.IsNil ? "" : Of(outer) + "/") + Dotted(type.Namespace, type.Name));
            case HandleKind.TypeReference:
                var reference = reader.GetTypeReference((TypeReferenceHandle)handle);
                return $"[{Of(reference.ResolutionScope)}]{Dotted(reference.Namespace, reference.Name)}";
            case HandleKind.TypeSpecification:
                return "typespec " + reader.GetTypeSpecification((TypeSpecificationHandle)handle)
                    .DecodeSignature(this, null);
            case HandleKind.AssemblyReference:
                var assembly = reader.GetAssemblyReference((AssemblyReferenceHandle)handle);
                return $"{Text(assembly.Name)} {assembly.Version}";
            case HandleKind.ModuleReference:
                return "module " + Text(reader.GetModuleReference((ModuleReferenceHandle)handle).Name);
            case HandleKind.MemberReference:
                var member = reader.GetMemberReference((MemberReferenceHandle)handle);
                var signature = member.GetKind() == MemberReferenceKind.Field
                    ? " " + member.DecodeFieldSignature(this, null)
                    : Signature(member.DecodeMethodSignature(this, null));
                return $"{Of(member.Parent)}::{Text(member.Name)}{signature}";
            case HandleKind.MethodSpecification:
                var instance = reader.GetMethodSpecification((MethodSpecificationHandle)handle);
                return GetGenericInstantiation(Of(instance.Method), instance.DecodeSignature(this, null));
            case HandleKind.StandaloneSignature:
                return StandAlone(
                    reader.GetBlobReader(reader.GetStandaloneSignature((StandaloneSignatureHandle)handle).Signature));
            case HandleKind.GenericParameter:
                var parameter = reader.GetGenericParameter((GenericParameterHandle)handle);
                return $"type parameter {parameter.Index} of {Of(parameter.Parent)}";
            case HandleKind.GenericParameterConstraint:
                var constraint = reader.GetGenericParameterConstraint((GenericParameterConstraintHandle)handle);
                return Define(handle, $"constraint {Of(constraint.Type)} on {Of(constraint.Parameter)}");
            case HandleKind.DeclarativeSecurityAttribute:
                var security = reader.GetDeclarativeSecurityAttribute((DeclarativeSecurityAttributeHandle)handle);
                return Define(handle, $"permission {security.Action} of {Of(security.Parent)}");
            case HandleKind.AssemblyFile:
                return "file " + Text(reader.GetAssemblyFile((AssemblyFileHandle)handle).Name);
            case HandleKind.ExportedType:
                var exported = reader.GetExportedType((ExportedTypeHandle)handle);
                return $"export [{Of(exported.Implementation)}]{Dotted(exported.Namespace, exported.Name)}";
            case HandleKind.ManifestResource:
                return Define(
                    handle, "resource " + Text(reader.GetManifestResource((ManifestResourceHandle)handle).Name));
            default:
                return $"a {handle.Kind} that no type owns";
        }
    }

    private string StandAlone(BlobReader blob)
    {
        var decoder = new SignatureDecoder<string, object?>(this, reader, null);
        var start = blob;
        return start.ReadSignatureHeader().Kind switch
        {
            SignatureKind.LocalVariables when start.ReadCompressedInteger() == 0 => "no locals",
            SignatureKind.LocalVariables => "locals " + string.Join(", ", decoder.DecodeLocalSignature(ref blob)),
            SignatureKind.Field => "constant " + decoder.DecodeFieldSignature(ref blob),
            _ => "call site " + Signature(decoder.DecodeMethodSignature(ref blob)),
        };
    }

    private string Text(StringHandle handle) => reader.GetString(handle);

    private string Dotted(StringHandle space, StringHandle name) =>
        Text(space) is { Length: > 0 } prefix ? $"{prefix}.{Text(name)}" : Text(name);

    private static string Signature(MethodSignature<string> method) =>
        $"({string.Join(", ", method.ParameterTypes)}) {method.ReturnType} "
        + $"{method.Header.RawValue:x}/{method.GenericParameterCount}/{method.RequiredParameterCount}";

    private string Kinded(EntityHandle handle, byte kind) =>
        kind == (byte)SignatureTypeKind.ValueType ? "valuetype " + Of(handle) : Of(handle);

    public string GetTypeFromDefinition(MetadataReader reader, TypeDefinitionHandle handle, byte rawTypeKind) =>
        Kinded(handle, rawTypeKind);
    public string GetTypeFromReference(MetadataReader reader, TypeReferenceHandle handle, byte rawTypeKind) =>
        Kinded(handle, rawTypeKind);
    public string GetTypeFromSpecification(MetadataReader reader, object? genericContext,
        TypeSpecificationHandle handle, byte rawTypeKind) => Kinded(handle, rawTypeKind);
    public string GetPrimitiveType(PrimitiveTypeCode typeCode) => typeCode.ToString();
    public string GetSZArrayType(string elementType) => elementType + "[]";
    public string GetByReferenceType(string elementType) => elementType + "&";
    public string GetPointerType(string elementType) => elementType + "*";
    public string GetPinnedType(string elementType) => elementType + " pinned";
    public string GetGenericMethodParameter(object? genericContext, int index) => $"!!{index}";
    public string GetGenericTypeParameter(object? genericContext, int index) => $"!{index}";
    public string GetFunctionPointerType(MethodSignature<string> signature) => "fnptr" + Signature(signature);
    public string GetGenericInstantiation(string genericType, ImmutableArray<string> typeArguments) =>
        $"{genericType}<{string.Join(", ", typeArguments)}>";
    public string GetModifiedType(string modifier, string unmodifiedType, bool isRequired) =>
        $"{unmodifiedType} {(isRequired ? "modreq" : "modopt")}({modifier})";
    public string GetArrayType(string elementType, ArrayShape shape) =>
        $"{elementType}[{shape.Rank}; {string.Join(",", shape.LowerBounds)}; {string.Join(",", shape.Sizes)}]";
}
