using System.Linq;
using Weft.Authoring;

public sealed class TraceEnhancer : Enhancer
{
    public override void Enhance(AssemblyDef assembly)
    {
        var methods = assembly.Types.SelectMany(type => type.Methods);
        foreach (MethodDef method in methods.Where(it => it.HasBody && !it.IsGenerated))
        {
            method.AddEntryCode($"""
                ldstr "enter {method}"
                call void System.Console::WriteLine(string)
                """);
            method.AddExitCode($"""
                ldstr "leave {method}"
                call void System.Console::WriteLine(string)
                """);
        }
    }
}
