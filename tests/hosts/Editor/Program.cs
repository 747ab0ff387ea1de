// Drives a source generator as an editor does, and prints whether each edit made it write its source again.
using System.Reflection;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;

Type type = Assembly.LoadFrom(args[0]).GetExportedTypes().Single();
GeneratorDriver driver = CSharpGeneratorDriver.Create(
    [((IIncrementalGenerator)Activator.CreateInstance(type)!).AsSourceGenerator()],
    driverOptions: new GeneratorDriverOptions(default, trackIncrementalGeneratorSteps: true));
Compilation compilation = CSharpCompilation.Create(
    "Edited",
    [CSharpSyntaxTree.ParseText("")],
    new[] { typeof(object), typeof(System.ComponentModel.INotifyPropertyChanged) }
        .Select(it => MetadataReference.CreateFromFile(it.Assembly.Location)));

foreach (string text in args.Skip(1))
{
    compilation = compilation.ReplaceSyntaxTree(compilation.SyntaxTrees.Single(), CSharpSyntaxTree.ParseText(text));
    driver = driver.RunGenerators(compilation);
    GeneratorRunResult result = driver.GetRunResult().Results.Single();
    var outputs = result.TrackedOutputSteps.SelectMany(it => it.Value).SelectMany(it => it.Outputs);
    bool isCached = outputs.All(it => it.Reason == IncrementalStepRunReason.Cached);
    Console.WriteLine(result.Exception?.ToString() ?? $"{result.GeneratedSources.Length} {(isCached ? "kept" : "written")}");
}
