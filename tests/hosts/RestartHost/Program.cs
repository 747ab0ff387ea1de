// Asks the restart generator about edits, as an editor and dotnet watch do.
//
//   RestartHost GENERATOR PROJECT_FOLDER...
//
// Each project has been built, and has one file named Code.cs or Code.vb. Its edits.txt has lines `VERDICT | OLD | NEW`, in
// which \n is a line break. They are printed again, each with the verdict that the generator has given.
// An edit can also be to one of its Razor files. The first project must be enhanced.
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

// With no file, an assembly cannot be repaired. Its agent would end this process for an edit that concerned it.
byte[] first = File.ReadAllBytes(Path.Combine(args[1], "bin/Debug/net10.0", Path.GetFileName(args[1]) + ".dll"));
Type handler = Assembly.Load(first).GetType("<Weft>HotReload", throwOnError: true)!;
handler.GetMethod("Start", BindingFlags.NonPublic | BindingFlags.Static)!.Invoke(null, null);
handler.GetMethod("ClearCache", BindingFlags.NonPublic | BindingFlags.Static)!.Invoke(null, [new[] { typeof(Project) }]);

sealed class Project
{
    readonly bool isBasic;
    readonly Compilation before;
    readonly SyntaxTree code;
    readonly Text[] pages;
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
        pages = [.. Directory.GetFiles(folder, "*.razor").Select(path => new Text(path, File.ReadAllText(path)))];
        drivers = [Start(isWatch: true), Start(isWatch: false)];

        GeneratorDriver Start(bool isWatch)
        {
            ImmutableArray<ISourceGenerator> all = [((IIncrementalGenerator)Activator.CreateInstance(generator, args: isWatch)!).AsSourceGenerator()];
            GeneratorDriver driver = isBasic ? VisualBasicGeneratorDriver.Create(all) : CSharpGeneratorDriver.Create(all);
            return driver.AddAdditionalTexts([new Text(Built("reload"), File.ReadAllText(Built("reload"))), .. pages]).RunGenerators(before);
        }
    }

    public string Judge(string old, string edited)
    {
        Text? page = Array.Find(pages, it => it.Content.Contains(old));
        if ((page?.Content ?? code.ToString()).Split(old) is not [string head, string tail])
        {
            return "not there once";
        }

        Compilation after = page is null ? before.ReplaceSyntaxTree(code, Parse(head + edited + tail)) : before;
        GeneratorDriver Told(GeneratorDriver driver) =>
            page is null ? driver : driver.ReplaceAdditionalText(page, new Text(page.Path, head + edited + tail));
        GeneratorDriver inWatch = Told(drivers[0]).RunGeneratorsAndUpdateCompilation(after, out Compilation whole, out _);
        if (whole.GetDiagnostics().FirstOrDefault(it => it.Severity == DiagnosticSeverity.Error) is Diagnostic error)
        {
            return error.ToString();
        }

        return (Output(inWatch) != Output(drivers[0]), Output(Told(drivers[1]).RunGenerators(after)) != Output(drivers[1])) switch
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

    sealed class Text(string path, string content) : AdditionalText
    {
        public string Content => content;

        public override string Path => path;

        public override SourceText GetText(CancellationToken cancellation) => SourceText.From(content);
    }
}
