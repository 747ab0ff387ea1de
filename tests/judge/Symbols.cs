using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;

namespace Judge;

/// <summary>
/// Everything in a portable PDB but the sequence points, with offsets given as original instructions.
/// </summary>
internal sealed class Symbols(Subject subject, MetadataReader pdb, Facts facts)
{
    /// <summary>F# names the wrong row here, so an output may be right where its input was not.</summary>
    public const string LocalSignature = "local signature in the PDB";

    private static readonly Guid AsyncStepping = new("54FD2AC5-E925-401A-9C2A-F94F171072F8");
    private static readonly Guid HoistedScopes = new("6DA9A61E-F8C7-4874-BE62-68BC5630DF71");
    private static readonly Guid LocalSlotMap = new("755F52A8-91C5-45BE-B4B8-209571E552BD");
    private static readonly Guid TypeDocuments = new("932E74BC-DBA9-4478-8D46-0F32A7BAB3D3");

    private readonly Names names = subject.Names;
    private readonly Dictionary<ImportScopeHandle, string> imports = [];
    private readonly HashSet<EntityHandle> described = [];

    public void Method(Alignment body)
    {
        var method = body.Code.Method;
        var name = names.Of(method);
        if (pdb.MethodDebugInformation.Count > 0)
        {
            var information = pdb.GetMethodDebugInformation(method);
            facts.Add(name, "kickoff method", names.Of(information.GetStateMachineKickoffMethod()));
            if (!information.SequencePointsBlob.IsNil)
            {
                facts.Add(name, LocalSignature,
                    information.LocalSignature == body.Code.Block.LocalSignature ? "that of the body" : "");
            }
        }

        Custom(name, method, body);
        foreach (var (index, handle) in pdb.GetLocalScopes(method).Index())
        {
            var scope = pdb.GetLocalScope(handle);
            var owner = $"scope {index} of {name}";
            var whole = index == 0 && scope.StartOffset == 0 && scope.EndOffset == body.Code.Size;
            facts.Add(owner, "range",
                whole ? "the whole body" : $"{body.Position(scope.StartOffset)} to {body.Position(scope.EndOffset)}");
            facts.Add(owner, "imports", Imports(scope.ImportScope));
            Custom(owner, handle);
            foreach (var local in scope.GetLocalVariables())
            {
                var variable = pdb.GetLocalVariable(local);
                facts.Add(owner, "variable",
                    $"{pdb.GetString(variable.Name)} in slot {variable.Index} {variable.Attributes}");
                Custom($"{pdb.GetString(variable.Name)} in {owner}", local);
            }

            foreach (var local in scope.GetLocalConstants())
            {
                var constant = pdb.GetLocalConstant(local);
                facts.Add(owner, "constant",
                    $"{pdb.GetString(constant.Name)} = {Constant(pdb.GetBlobReader(constant.Signature))}");
                Custom($"{pdb.GetString(constant.Name)} in {owner}", local);
            }
        }
    }

    /// <summary>What belongs to no body. It comes last, to pick up the records that no method has claimed.</summary>
    public void Module()
    {
        facts.Add("the PDB", "entry point", names.Of(pdb.DebugMetadataHeader!.EntryPoint));
        foreach (var handle in pdb.Documents)
        {
            var document = pdb.GetDocument(handle);
            facts.Add(
                Name(handle), "document",
                $"{pdb.GetGuid(document.Language)} {pdb.GetGuid(document.HashAlgorithm)} "
                + Facts.Of(pdb, document.Hash));
            Custom(Name(handle), handle);
        }

        foreach (var record in pdb.CustomDebugInformation)
        {
            var parent = pdb.GetCustomDebugInformation(record).Parent;
            if (!described.Contains(parent))
            {
                Custom(names.Of(parent), parent);
            }
        }
    }

    private string Name(DocumentHandle document) => pdb.GetString(pdb.GetDocument(document).Name);

    private void Custom(string owner, EntityHandle parent, Alignment? body = null)
    {
        described.Add(parent);
        foreach (var record in pdb.GetCustomDebugInformation(parent).Select(pdb.GetCustomDebugInformation))
        {
            var kind = pdb.GetGuid(record.Kind);
            facts.Add(owner, $"debug record {kind}", "= " + Payload(kind, pdb.GetBlobReader(record.Value), body));
        }
    }

    private string Payload(Guid kind, BlobReader blob, Alignment? body)
    {
        var parts = new List<string>();
        if (kind == AsyncStepping && body is not null)
        {
            parts.Add(blob.ReadUInt32() is not 0 and var handler ? $"catch {body.Position(handler - 1)}" : "no catch");
            while (blob.RemainingBytes > 0)
            {
                parts.Add($"yield {body.Position(blob.ReadUInt32())} resume {body.Position(blob.ReadUInt32())}");
                parts.Add(names.Of(MetadataTokens.MethodDefinitionHandle(blob.ReadCompressedInteger())));
            }
        }
        else if (kind == HoistedScopes && body is not null)
        {
            while (blob.RemainingBytes > 0)
            {
                var (start, length) = (blob.ReadUInt32(), blob.ReadUInt32());
                parts.Add(
                    start + length == 0 ? "unused" : $"{body.Position(start)} to {body.Position(start + length)}");
            }
        }
        else if (kind == TypeDocuments)
        {
            while (blob.RemainingBytes > 0)
            {
                parts.Add(Name(MetadataTokens.DocumentHandle(blob.ReadCompressedInteger())));
            }
        }
        else
        {
            // A slot map may gain a zero, which marks a temporary, for each added local.
            var bytes = blob.ReadBytes(blob.Length).AsSpan();
            parts.Add(Facts.Of(kind == LocalSlotMap ? bytes.TrimEnd((byte)0) : bytes));
        }

        return string.Join("; ", parts);
    }

    private string Constant(BlobReader blob)
    {
        var text = "";
        var code = blob.ReadSignatureTypeCode();
        while (code is SignatureTypeCode.RequiredModifier or SignatureTypeCode.OptionalModifier)
        {
            text += $"{code}({names.Of(blob.ReadTypeHandle())}) ";
            code = blob.ReadSignatureTypeCode();
        }

        var integerWidth = code switch
        {
            SignatureTypeCode.Boolean or SignatureTypeCode.SByte or SignatureTypeCode.Byte => 1,
            SignatureTypeCode.Char or SignatureTypeCode.Int16 or SignatureTypeCode.UInt16 => 2,
            SignatureTypeCode.Int32 or SignatureTypeCode.UInt32 => 4,
            SignatureTypeCode.Int64 or SignatureTypeCode.UInt64 => 8,
            _ => 0,
        };
        text += code == SignatureTypeCode.TypeHandle ? names.Of(blob.ReadTypeHandle()) : code.ToString();
        text += " " + Facts.Of(blob.ReadBytes(integerWidth > 0 ? integerWidth : blob.RemainingBytes));
        return blob.RemainingBytes > 0 ? $"{text} of enum {names.Of(blob.ReadTypeHandle())}" : text;
    }

    private string Imports(ImportScopeHandle handle)
    {
        if (handle.IsNil)
        {
            return "";
        }

        if (!imports.TryGetValue(handle, out var text))
        {
            var scope = pdb.GetImportScope(handle);
            imports[handle] = text =
                string.Join("\n", scope.GetImports().Select(Import).Append("within").Append(Imports(scope.Parent)));
        }

        return text;
    }

    private string Import(ImportDefinition import)
    {
        var target = import.Kind switch
        {
            ImportDefinitionKind.ImportType or ImportDefinitionKind.AliasType => names.Of(import.TargetType),
            ImportDefinitionKind.ImportAssemblyReferenceAlias or ImportDefinitionKind.AliasAssemblyReference => "",
            _ => Text(import.TargetNamespace),
        };
        return $"{import.Kind} {Text(import.Alias)} {names.Of(import.TargetAssembly)} {target}";
    }

    private string Text(BlobHandle handle) => System.Text.Encoding.UTF8.GetString(pdb.GetBlobBytes(handle));
}
