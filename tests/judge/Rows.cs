using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;

namespace Judge;

/// <summary>
/// Every column of every metadata row. Rows are reached from their owners, as the runtime reaches them, so a table
/// that is no longer sorted shows as lost rows.
/// </summary>
internal sealed class Rows(Subject subject, Func<string, bool> ignores)
{
    private const string Reference = "reference";

    private static readonly TableIndex[] IndirectionTables =
        [TableIndex.FieldPtr, TableIndex.MethodPtr, TableIndex.ParamPtr, TableIndex.EventPtr, TableIndex.PropertyPtr];

    private readonly MetadataReader reader = subject.Metadata;
    private readonly Names names = subject.Names;
    private readonly Facts facts = new();

    public static Facts Of(Subject subject) => new Rows(subject, _ => false).Collect();

    public static void Compare(Subject before, Subject after, Change change, Verdict verdict)
    {
        var traced = change == Change.Trace;
        var was = new Rows(before, name => traced && IsTraceAttribute(name)).Collect();
        var now = new Rows(after, name => traced && Names.IsInjected(name)).Collect();
        Facts.Compare(was, now, verdict, (_, topic) => traced && topic == Reference);

        foreach (var table in Enum.GetValues<TableIndex>().Except(IndirectionTables))
        {
            var (wasCount, nowCount) =
                (before.Metadata.GetTableRowCount(table), after.Metadata.GetTableRowCount(table));
            if (!traced && wasCount != nowCount)
            {
                verdict.Fault($"the {table} table had {wasCount} rows and has {nowCount}");
            }
        }

        var referenced = AssemblyNames(before.Metadata);
        foreach (var name in AssemblyNames(after.Metadata)
            .Where(group => group.Count() > referenced[group.Key].Count()))
        {
            if (name.Count() > 1 || name.Key == "System.Private.CoreLib")
            {
                verdict.Fault($"a reference to {name.Key} leaked in");
            }
        }
    }

    private static ILookup<string, AssemblyReferenceHandle> AssemblyNames(MetadataReader reader) =>
        reader.AssemblyReferences.ToLookup(handle => reader.GetString(reader.GetAssemblyReference(handle).Name));

    private static bool IsTraceAttribute(string name) =>
        name.Contains("]Weft.TraceAttribute", StringComparison.Ordinal)
            || name.Contains("]Weft.NoTraceAttribute", StringComparison.Ordinal);

    private Facts Collect()
    {
        Manifest();
        References();
        facts.Add("the module", "types",
            string.Join("\n", reader.TypeDefinitions.Select(type => names.Of(type)).Where(name => !ignores(name))));
        foreach (var type in reader.TypeDefinitions.Where(type => !ignores(names.Of(type))))
        {
            Type(type);
        }

        return facts;
    }

    private void Row(EntityHandle handle, string columns)
    {
        facts.Add(names.Of(handle), "row", columns);
        Attributes(handle);
    }

    private void Attributes(EntityHandle owner)
    {
        foreach (var attribute in reader.GetCustomAttributes(owner).Select(reader.GetCustomAttribute))
        {
            if (names.Of(attribute.Constructor) is var constructor && !ignores(constructor))
            {
                facts.Add(names.Of(owner), "attribute", $"{constructor} {Blob(attribute.Value)}");
            }
        }
    }

    private void Manifest()
    {
        var module = reader.GetModuleDefinition();
        Row(EntityHandle.ModuleDefinition, $"{Text(module.Name)} {module.Generation} {reader.MetadataVersion}");
        if (reader.IsAssembly)
        {
            var assembly = reader.GetAssemblyDefinition();
            var name = $"{Text(assembly.Name)} {assembly.Version} {Text(assembly.Culture)} {Blob(assembly.PublicKey)}";
            Row(EntityHandle.AssemblyDefinition, $"{name} {assembly.Flags} {assembly.HashAlgorithm}");
            Permissions(assembly.GetDeclarativeSecurityAttributes());
        }

        foreach (var handle in reader.AssemblyFiles)
        {
            var file = reader.GetAssemblyFile(handle);
            Row(handle, $"{file.ContainsMetadata} {Blob(file.HashValue)}");
        }

        foreach (var handle in reader.ExportedTypes)
        {
            var type = reader.GetExportedType(handle);
            Row(handle, $"{type.Attributes:x} {type.GetTypeDefinitionId():x}");
        }

        foreach (var handle in reader.ManifestResources)
        {
            var resource = reader.GetManifestResource(handle);
            Row(handle, $"{resource.Attributes} in {names.Of(resource.Implementation)}");
            if (resource.Implementation.IsNil)
            {
                var directory = subject.CorHeader.ResourcesDirectory;
                var data = subject.Image.GetSectionData(directory.RelativeVirtualAddress).GetReader(0, directory.Size);
                data.Offset = checked((int)resource.Offset);
                facts.Add(names.Of(handle), "content", Facts.Of(data.ReadBytes(data.ReadInt32())));
            }
        }
    }

    /// <summary>A reference's name holds all of its columns, and equal references are interchangeable.</summary>
    private void References()
    {
        TableIndex[] tables = [TableIndex.TypeRef, TableIndex.MemberRef, TableIndex.TypeSpec, TableIndex.MethodSpec,
            TableIndex.StandAloneSig, TableIndex.ModuleRef, TableIndex.AssemblyRef];
        var seen = new HashSet<string>();
        foreach (var handle in tables.SelectMany(table => Enumerable.Range(1, reader.GetTableRowCount(table))
            .Select(row => MetadataTokens.EntityHandle(table, row))))
        {
            var name = names.Of(handle);
            if (handle.Kind == HandleKind.AssemblyReference)
            {
                var assembly = reader.GetAssemblyReference((AssemblyReferenceHandle)handle);
                name += $" {Text(assembly.Culture)} {assembly.Flags}";
                name += $" {Blob(assembly.PublicKeyOrToken)} {Blob(assembly.HashValue)}";
            }

            if (!ignores(name) && seen.Add(name))
            {
                facts.Add(name, Reference, handle.Kind.ToString());
            }

            Attributes(handle);
        }
    }

    private void Type(TypeDefinitionHandle handle)
    {
        var type = reader.GetTypeDefinition(handle);
        var name = names.Of(handle);
        var layout = type.GetLayout();
        Row(handle,
            $"{type.Attributes:x} extends {names.Of(type.BaseType)} pack {layout.PackingSize} size {layout.Size}");
        facts.Add(name, "field order", names.List(type.GetFields(), member => member));
        facts.Add(name, "method order", names.List(type.GetMethods(), member => member));
        facts.Add(name, "property order", names.List(type.GetProperties(), member => member));
        facts.Add(name, "event order", names.List(type.GetEvents(), member => member));
        facts.Add(name, "interface order", names.List(type.GetInterfaceImplementations(), member => member));
        GenericParameters(type.GetGenericParameters());
        Permissions(type.GetDeclarativeSecurityAttributes());
        foreach (var implementation in type.GetInterfaceImplementations())
        {
            Attributes(implementation);
        }

        foreach (var implementation in type.GetMethodImplementations().Select(reader.GetMethodImplementation))
        {
            facts.Add(name, "override",
                $"{names.Of(implementation.MethodDeclaration)} by {names.Of(implementation.MethodBody)}");
        }

        foreach (var member in type.GetFields())
        {
            var field = reader.GetFieldDefinition(member);
            Row(member, $"{field.Attributes:x} at {field.GetOffset()} {Constant(field.GetDefaultValue())}");
            facts.Add(names.Of(member), "marshalling", Blob(field.GetMarshallingDescriptor()));
        }

        foreach (var member in type.GetMethods())
        {
            Method(member);
        }

        foreach (var member in type.GetProperties())
        {
            var property = reader.GetPropertyDefinition(member);
            var accessors = property.GetAccessors();
            Row(member, $"{property.Attributes:x} {Constant(property.GetDefaultValue())}");
            facts.Add(names.Of(member), "accessors",
                names.List([accessors.Getter, accessors.Setter, .. accessors.Others], method => method));
        }

        foreach (var member in type.GetEvents())
        {
            var definition = reader.GetEventDefinition(member);
            var accessors = definition.GetAccessors();
            Row(member, $"{definition.Attributes:x} {names.Of(definition.Type)}");
            facts.Add(names.Of(member), "accessors", names.List(
                [accessors.Adder, accessors.Remover, accessors.Raiser, .. accessors.Others], method => method));
        }
    }

    private void Method(MethodDefinitionHandle handle)
    {
        var method = reader.GetMethodDefinition(handle);
        var import = method.GetImport();
        var body = method.RelativeVirtualAddress == 0 ? "no body" : "a body";
        Row(handle, $"{method.Attributes:x} {method.ImplAttributes:x} {body}");
        facts.Add(
            names.Of(handle), "import", $"{import.Attributes:x} {Text(import.Name)} from {names.Of(import.Module)}");
        GenericParameters(method.GetGenericParameters());
        Permissions(method.GetDeclarativeSecurityAttributes());
        foreach (var member in method.GetParameters())
        {
            var parameter = reader.GetParameter(member);
            Row(member, $"{Text(parameter.Name)} {parameter.Attributes:x} {Constant(parameter.GetDefaultValue())}");
            facts.Add(names.Of(member), "marshalling", Blob(parameter.GetMarshallingDescriptor()));
        }
    }

    private void GenericParameters(GenericParameterHandleCollection handles)
    {
        foreach (var handle in handles)
        {
            var parameter = reader.GetGenericParameter(handle);
            Row(handle, $"{Text(parameter.Name)} {parameter.Attributes:x}");
            facts.Add(
                names.Of(handle), "constraints", names.List(parameter.GetConstraints(), constraint => constraint));
            foreach (var constraint in parameter.GetConstraints())
            {
                Attributes(constraint);
            }
        }
    }

    private void Permissions(DeclarativeSecurityAttributeHandleCollection handles)
    {
        foreach (var handle in handles)
        {
            Row(handle, Blob(reader.GetDeclarativeSecurityAttribute(handle).PermissionSet));
        }
    }

    private string Constant(ConstantHandle handle) =>
        handle.IsNil
            ? "no default"
            : $"default {reader.GetConstant(handle).TypeCode} {Blob(reader.GetConstant(handle).Value)}";

    private string Text(StringHandle handle) => reader.GetString(handle);

    private string Blob(BlobHandle handle) => Facts.Of(reader, handle);
}
