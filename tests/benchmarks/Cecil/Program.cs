// Does with Mono.Cecil what `weft enhance --trace` does, and prints the milliseconds of each run.
// With a last argument it does what Authoring/Program.cs does instead.
// With `copy` it only reads and writes two assemblies.
// Usage: Cecil INPUT OUTPUT RUNS [read|manual|LIBRARY copy]

using System.Diagnostics;
using System.Globalization;
using Mono.Cecil;
using Mono.Cecil.Cil;

for (int run = int.Parse(args[2], CultureInfo.InvariantCulture); run > 0; run--)
{
    long start = Stopwatch.GetTimestamp();
    if (args is [.., "read"])
    {
        Reader.Read(args[0]);
    }
    else if (args is [.., var library, "copy"])
    {
        Copier.Copy(args[0], args[1]);
        Copier.Copy(library, args[1]);
    }
    else
    {
        Tracer.Trace(args[0], args[1], isOfManual: args is [.., "manual"]);
    }

    Console.WriteLine(Stopwatch.GetElapsedTime(start).TotalMilliseconds.ToString(CultureInfo.InvariantCulture));
    GC.Collect();
}

internal static class Copier
{
    public static void Copy(string input, string output)
    {
        using var resolver = ResolverFor(input);
        using var module = ModuleDefinition.ReadModule(input, new ReaderParameters { AssemblyResolver = resolver });
        module.Write(output);
    }

    public static DefaultAssemblyResolver ResolverFor(string input)
    {
        var resolver = new DefaultAssemblyResolver();
        resolver.AddSearchDirectory(Path.GetDirectoryName(input));
        resolver.AddSearchDirectory(Path.GetDirectoryName(typeof(object).Assembly.Location));
        return resolver;
    }
}

internal static class Reader
{
    public static void Read(string input)
    {
        using var module = ModuleDefinition.ReadModule(input);
        int found = 0;
        foreach (MethodDefinition method in module.GetTypes().SelectMany(type => type.Methods).Where(it => it.HasBody))
        {
            foreach (Instruction instruction in method.Body.Instructions)
            {
                found += instruction.Operand is MemberReference { Name: "ToString" } && instruction.OpCode == OpCodes.Callvirt ? 1 : 0;
            }
        }

        Console.Error.WriteLine($"{found} calls of ToString");
    }
}

internal static class Tracer
{
    public static void Trace(string input, string output, bool isOfManual)
    {
        using var resolver = Copier.ResolverFor(input);
        bool hasSymbols = File.Exists(Path.ChangeExtension(input, "pdb"));
        using var module = ModuleDefinition.ReadModule(
            input, new ReaderParameters { AssemblyResolver = resolver, ReadSymbols = hasSymbols });

        var debug = isOfManual
            ? new TypeReference("System", "Console", module, module.TypeSystem.CoreLibrary)
            : new TypeReference("System.Diagnostics", "Debug", module, module.TypeSystem.CoreLibrary);
        var writeLine = new MethodReference("WriteLine", module.TypeSystem.Void, debug);
        writeLine.Parameters.Add(new ParameterDefinition(module.TypeSystem.String));
        var indent = new MethodReference("Indent", module.TypeSystem.Void, debug);
        var unindent = new MethodReference("Unindent", module.TypeSystem.Void, debug);
        Instruction[] Print(string text) => [Instruction.Create(OpCodes.Ldstr, text), Instruction.Create(OpCodes.Call, writeLine)];

        foreach (MethodDefinition method in module.GetTypes().SelectMany(type => type.Methods))
        {
            if (!method.HasBody || (isOfManual && (method.Name[0] == '<' || method.DeclaringType.Name[0] == '<')))
            {
                continue;
            }

            string name = $"{method.DeclaringType.FullName}.{method.Name}";
            if (isOfManual)
            {
                Wrap(method, Print($"enter {name}"), Print($"leave {name}"));
            }
            else
            {
                Wrap(method, [.. Print(name), Instruction.Create(OpCodes.Call, indent)], [Instruction.Create(OpCodes.Call, unindent)]);
            }
        }

        module.Write(output, new WriterParameters { WriteSymbols = hasSymbols });
    }

    private static void Wrap(MethodDefinition method, Instruction[] onEntry, Instruction[] onExit)
    {
        MethodBody body = method.Body;
        var code = body.Instructions;
        VariableDefinition? result = null;
        if (method.ReturnType.GetElementType().MetadataType != MetadataType.Void || method.ReturnType.IsPointer)
        {
            body.Variables.Add(result = new VariableDefinition(method.ReturnType));
        }

        Instruction after = result is null ? Instruction.Create(OpCodes.Nop) : Instruction.Create(OpCodes.Ldloc, result);
        for (int index = code.Count - 1; index >= 0; index--)
        {
            // The instruction is changed in place, so that branches to it stay right.
            Instruction instruction = code[index];
            if (instruction.OpCode.OperandType == OperandType.ShortInlineBrTarget)
            {
                instruction.OpCode = LongBranches[instruction.OpCode.Code];
            }
            else if (instruction.OpCode.Code == Code.Ret && result is null)
            {
                (instruction.OpCode, instruction.Operand) = (OpCodes.Leave, after);
            }
            else if (instruction.OpCode.Code == Code.Ret)
            {
                (instruction.OpCode, instruction.Operand) = (OpCodes.Stloc, result);
                code.Insert(index + 1, Instruction.Create(OpCodes.Leave, after));
            }
        }

        Instruction exit = onExit[0];
        foreach (ExceptionHandler handler in body.ExceptionHandlers)
        {
            handler.HandlerEnd ??= exit;
        }

        body.ExceptionHandlers.Add(new ExceptionHandler(ExceptionHandlerType.Finally)
        {
            TryStart = code[0],
            TryEnd = exit,
            HandlerStart = exit,
            HandlerEnd = after,
        });
        for (int index = 0; index < onEntry.Length; index++)
        {
            code.Insert(index, onEntry[index]);
        }

        Array.ForEach(onExit, code.Add);
        code.Add(Instruction.Create(OpCodes.Endfinally));
        code.Add(after);
        code.Add(Instruction.Create(OpCodes.Ret));
    }

    private static readonly Dictionary<Code, OpCode> LongBranches = new()
    {
        [Code.Br_S] = OpCodes.Br,
        [Code.Brfalse_S] = OpCodes.Brfalse,
        [Code.Brtrue_S] = OpCodes.Brtrue,
        [Code.Beq_S] = OpCodes.Beq,
        [Code.Bge_S] = OpCodes.Bge,
        [Code.Bgt_S] = OpCodes.Bgt,
        [Code.Ble_S] = OpCodes.Ble,
        [Code.Blt_S] = OpCodes.Blt,
        [Code.Bne_Un_S] = OpCodes.Bne_Un,
        [Code.Bge_Un_S] = OpCodes.Bge_Un,
        [Code.Bgt_Un_S] = OpCodes.Bgt_Un,
        [Code.Ble_Un_S] = OpCodes.Ble_Un,
        [Code.Blt_Un_S] = OpCodes.Blt_Un,
        [Code.Leave_S] = OpCodes.Leave,
    };
}
