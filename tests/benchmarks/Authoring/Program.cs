// Runs a custom enhancer, and prints the milliseconds of each run. Cecil/Program.cs does the same with Mono.Cecil.
// Usage: Authoring INPUT OUTPUT RUNS read|manual

using System.Diagnostics;
using System.Globalization;
using System.Reflection.Emit;
using Weft.Authoring;

for (int run = int.Parse(args[2], CultureInfo.InvariantCulture); run > 0; run--)
{
    long start = Stopwatch.GetTimestamp();
    EnhancerTestResult result = EnhancerTest.Run(args[3] == "read" ? new Reader() : new TraceEnhancer(), args[0], args[1]);
    if (!result.Succeeded)
    {
        throw new InvalidOperationException(result.ToString());
    }

    Console.WriteLine(Stopwatch.GetElapsedTime(start).TotalMilliseconds.ToString(CultureInfo.InvariantCulture));
    GC.Collect();
}

/// <summary>Looks at the opcode and the operand of every instruction.</summary>
internal sealed class Reader : Enhancer
{
    public override void Enhance(AssemblyDef assembly)
    {
        int found = 0;
        foreach (MethodDef method in assembly.Types.SelectMany(type => type.Methods))
        {
            foreach (Instruction instruction in method.Instructions)
            {
                found += instruction.Operand is MemberRef { Name: "ToString" } && instruction.OpCode == OpCodes.Callvirt ? 1 : 0;
            }
        }

        Console.Error.WriteLine($"{found} calls of ToString");
    }
}
