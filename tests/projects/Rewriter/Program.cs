// Stands in for a weaver built on Mono.Cecil. Usage: Rewriter ASSEMBLY NAME
// It adds a method NAME that prints "NAME ", and calls that first in the entry point. A second run would show twice.
// The method "Broken" lacks the argument of its call.
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

(string path, string name) = (args[0], args[1]);
using ModuleDefinition module = ModuleDefinition.ReadModule(path, new ReaderParameters { InMemory = true, ReadSymbols = true });

TypeReference console = module.GetTypeReferences().First(type => type.FullName == "System.Console");
var write = new MethodReference("Write", module.TypeSystem.Void, console);
write.Parameters.Add(new ParameterDefinition(module.TypeSystem.String));

var added = new MethodDefinition(name, MethodAttributes.Static, module.TypeSystem.Void);
ILProcessor il = added.Body.GetILProcessor();
il.Append(name == "Broken" ? il.Create(OpCodes.Nop) : il.Create(OpCodes.Ldstr, name + " "));
il.Emit(OpCodes.Call, write);
il.Emit(OpCodes.Ret);

module.EntryPoint.DeclaringType.Methods.Add(added);
module.EntryPoint.Body.Instructions.Insert(0, Instruction.Create(OpCodes.Call, added));
module.Write(path, new WriterParameters { WriteSymbols = true });
