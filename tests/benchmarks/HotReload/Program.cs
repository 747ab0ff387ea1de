// Times the restart generator beside the compiler, and the repair of an edit, on a library that has been built.
//
//   DOTNET_MODIFIABLE_ASSEMBLIES=debug HotReload GENERATOR PROJECT_FOLDER
using System.Diagnostics;
using System.Reflection;
using System.Reflection.Metadata;
using System.Text;
using System.Text.Json.Nodes;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.Emit;
using Microsoft.CodeAnalysis.Text;

const int Rounds = 12;
const string Edited = "Order0";

string built = Path.Combine(args[1], "obj/Debug/net10.0/Shop.dll");
Type generator = Assembly.LoadFrom(args[0]).GetType("Weft.HotReload.Generator.RestartGenerator")!;
JsonArray paths = JsonNode.Parse(File.ReadAllText(built + ".weft.request.json"))!["references"]!.AsArray();
MetadataReference[] references = [.. paths.Select(path => MetadataReference.CreateFromFile((string)path!))];
(string Path, string Text)[] files = [.. Directory.GetFiles(args[1], "*.cs").Select(path => (path, File.ReadAllText(path)))];

(double compile, double first, double again) = (double.MaxValue, double.MaxValue, double.MaxValue);
for (int round = 0; round < Rounds; round++)
{
    compile = Math.Min(compile, Time(() => Check(Parse().Emit(Stream.Null))));

    Compilation before = Parse();
    GeneratorDriver driver = CSharpGeneratorDriver.Create((IIncrementalGenerator)Activator.CreateInstance(generator, args: true)!)
        .AddAdditionalTexts([new Plan(built + ".weft.reload")]);
    first = Math.Min(first, Time(() => driver = driver.RunGenerators(before)));
    Compilation after = Edit(before, 1);
    again = Math.Min(again, Time(() => driver = driver.RunGenerators(after)));
    if (driver.GetRunResult().GeneratedTrees.Length != 1)
    {
        throw new InvalidOperationException("The generator has failed.", driver.GetRunResult().Results[0].Exception);
    }
}

double[] repairs = [.. Repairs()];
Console.WriteLine($"""
    | Work | Time | Share of compiling |
    |---|--:|--:|
    | Compiling {files.Length - 1:N0} files | {compile:F0} ms | |
    | The generator's first run | {first:F0} ms | {first / compile:P1} |
    | The generator after an edit | {again:F0} ms | {again / compile:P1} |
    | The first repair | {repairs[0]:F1} ms | |
    | A later repair | {repairs[1..].Order().ElementAt(Rounds / 2):F1} ms | |
    """);

// What dotnet watch does with each edit, timed until a call has its advice again.
IEnumerable<double> Repairs()
{
    string output = Path.Combine(args[1], "bin/Debug/net10.0");
    Assembly.LoadFrom(Path.Combine(output, "Weft.Runtime.dll"));
    Assembly shop = Assembly.LoadFrom(Path.Combine(output, "Shop.dll"));
    Type order = shop.GetType("Shop." + Edited)!;
    int Price() => (int)order.GetMethod("Price")!.Invoke(Activator.CreateInstance(order), [1])!;
    int original = Price();
    var handler = shop.GetCustomAttribute<MetadataUpdateHandlerAttribute>()!.HandlerType
        .GetMethod("ClearCache", BindingFlags.NonPublic | BindingFlags.Static)!.CreateDelegate<Action<Type[]>>();

    Compilation before = Parse();
    var baseline = EmitBaseline.CreateInitialBaseline(before, ModuleMetadata.CreateFromFile(built), _ => default, _ => default, true);
    static ISymbol Method(Compilation compilation) => compilation.GetTypeByMetadataName("Shop." + Edited)!.GetMembers("Price")[0];
    for (int edit = 1; edit <= Rounds + 1; edit++)
    {
        Compilation after = Edit(before, edit);
        (MemoryStream metadata, MemoryStream il) = (new(), new());
        SemanticEdit[] edits = [new(SemanticEditKind.Update, Method(before), Method(after))];
        (baseline, before) = (Check(after.EmitDifference(baseline, edits, _ => false, metadata, il, new MemoryStream())).Baseline!, after);
        MetadataUpdater.ApplyUpdate(shop, metadata.ToArray(), il.ToArray(), []);
        Task repairing = Task.CompletedTask;
        yield return Time(() =>
        {
            repairing = Task.Run(() => handler([order]));
            if (!SpinWait.SpinUntil(() => Price() == original - edit, TimeSpan.FromSeconds(10)))
            {
                throw new InvalidOperationException("The edited method runs without its advice.");
            }
        });
        repairing.Wait();
    }
}

Compilation Parse() => CSharpCompilation.Create(
    "Shop",
    files.AsParallel().AsOrdered().Select(file => CSharpSyntaxTree.ParseText(file.Text, path: file.Path, encoding: Encoding.UTF8)),
    references,
    new(OutputKind.DynamicallyLinkedLibrary));

static Compilation Edit(Compilation compilation, int number)
{
    SyntaxTree tree = compilation.SyntaxTrees.Single(it => Path.GetFileNameWithoutExtension(it.FilePath) == Edited);
    string text = tree.ToString().Replace($"fee = {number - 1};", $"fee = {number};");
    return compilation.ReplaceSyntaxTree(tree, CSharpSyntaxTree.ParseText(text, path: tree.FilePath, encoding: Encoding.UTF8));
}

static T Check<T>(T result)
    where T : EmitResult => result.Success ? result : throw new InvalidOperationException(string.Join('\n', result.Diagnostics));

static double Time(Action work)
{
    GC.Collect();
    long start = Stopwatch.GetTimestamp();
    work();
    return Stopwatch.GetElapsedTime(start).TotalMilliseconds;
}

sealed class Plan(string path) : AdditionalText
{
    public override string Path => path;

    public override SourceText GetText(CancellationToken cancellation) => SourceText.From(File.ReadAllText(path));
}
