// Compiles the C# files of a folder with the Roslyn beside this program, and prints the trace depth that is left.
// Arguments: the source folder, the output file, then the references.
using System.Diagnostics;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.Emit;

const string Usings = """
    global using System; global using System.Collections.Generic; global using System.IO;
    global using System.Linq; global using System.Threading; global using System.Threading.Tasks;
    """;

var trees = Directory.GetFiles(args[0], "*.cs").Order()
    .Select(file => (Name: Path.GetFileName(file), Text: File.ReadAllText(file)))
    .Append((Name: "Usings.cs", Text: Usings))
    .Select(file => CSharpSyntaxTree.ParseText(file.Text, path: file.Name, encoding: System.Text.Encoding.UTF8));

// Depth is kept per thread, so all the work stays on the one whose depth is printed.
var options = new CSharpCompilationOptions(
    OutputKind.ConsoleApplication, allowUnsafe: true, deterministic: true, concurrentBuild: false);
var references = args[2..].Select(path => MetadataReference.CreateFromFile(path));
var compilation = CSharpCompilation.Create("Compiled", trees, references, options);

using var output = File.Create(args[1]);
var result =
    compilation.Emit(output, options: new EmitOptions(debugInformationFormat: DebugInformationFormat.Embedded));
foreach (var error in result.Diagnostics.Where(diagnostic => diagnostic.Severity == DiagnosticSeverity.Error))
{
    Console.Error.WriteLine(error);
}

Console.WriteLine($"depth {Debug.IndentLevel}");
return result.Success ? 0 : 1;
