// Asks the restart generator about edits, as an editor and dotnet watch do.
//
//   RestartHost GENERATOR PROJECT_FOLDER...
//
// Each project has been built, and has one file named Code.cs or Code.vb. Its edits.txt has lines `VERDICT | OLD | NEW`, in
// which \n is a line break. They are printed again, each with the verdict that the generator has given.
using System;
using System.Collections.Immutable;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Text.Json.Nodes;
using System.Threading;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.Text;
using Microsoft.CodeAnalysis.VisualBasic;

Type generator = Assembly.LoadFrom(args[0]).GetType("Weft.HotReload.Generator.RestartGenerator")!;
foreach (string folder in args[1..])
{
    var project = new Project(folder, generator);
    foreach (string line in File.ReadLines(Path.Combine(folder, "edits.txt")))
    {
        Console.WriteLine(line.Split(" | ") is [_, string old, string edited]
            ? $"{project.Judge(old.Replace(@"\n", "\n"), edited.Replace(@"\n", "\n"))} | {old} | {edited}"
            : line);
    }
}

sealed class Project
{
    readonly bool isBasic;
    readonly Compilation before;
    readonly SyntaxTree code;
    readonly GeneratorDriver[] drivers;

    public Project(string folder, Type generator)
    {
        string file = Directory.GetFiles(folder, "Code.*").Single();
        isBasic = file.EndsWith(".vb");
        string Built(string ending) => Directory.GetFiles(Path.Combine(folder, "obj/Debug/net10.0"), "*.weft." + ending).Single();
        JsonArray paths = JsonNode.Parse(File.ReadAllText(Built("request.json")))!["references"]!.AsArray();
        MetadataReference[] references = [.. paths.Select(path => MetadataReference.CreateFromFile((string)path!))];
        code = Parse(File.ReadAllText(file));
        before = isBasic
            ? VisualBasicCompilation.Create("Code", [code], references, new(OutputKind.DynamicallyLinkedLibrary, rootNamespace: "Basic"))
            : CSharpCompilation.Create("Code", [code], references, new(OutputKind.DynamicallyLinkedLibrary));
        drivers = [Start(isWatch: true), Start(isWatch: false)];

        GeneratorDriver Start(bool isWatch)
        {
            ImmutableArray<ISourceGenerator> all = [((IIncrementalGenerator)Activator.CreateInstance(generator, args: isWatch)!).AsSourceGenerator()];
            GeneratorDriver driver = isBasic ? VisualBasicGeneratorDriver.Create(all) : CSharpGeneratorDriver.Create(all);
            return driver.AddAdditionalTexts([new Text(Built("reload"))]).RunGenerators(before);
        }
    }

    public string Judge(string old, string edited)
    {
        if (code.ToString().Split(old) is not [string head, string tail])
        {
            return "not there once";
        }

        Compilation after = before.ReplaceSyntaxTree(code, Parse(head + edited + tail));
        GeneratorDriver inWatch = drivers[0].RunGeneratorsAndUpdateCompilation(after, out Compilation whole, out _);
        if (whole.GetDiagnostics().FirstOrDefault(it => it.Severity == DiagnosticSeverity.Error) is Diagnostic error)
        {
            return error.ToString();
        }

        return (Output(inWatch) != Output(drivers[0]), Output(drivers[1].RunGenerators(after)) != Output(drivers[1])) switch
        {
            (true, true) => "restart",
            (false, true) => "repair",
            (false, false) => "apply",
            (true, false) => "only watch restarts",
        };
    }

    static string Output(GeneratorDriver driver)
    {
        GeneratorRunResult result = driver.GetRunResult().Results.Single();
        return result.Exception is null ? result.GeneratedSources.Single().SourceText.ToString() : throw result.Exception;
    }

    SyntaxTree Parse(string text) => isBasic ? VisualBasicSyntaxTree.ParseText(text) : CSharpSyntaxTree.ParseText(text);

    sealed class Text(string path) : AdditionalText
    {
        public override string Path => path;

        public override SourceText GetText(CancellationToken cancellation) => SourceText.From(File.ReadAllText(path));
    }
}
