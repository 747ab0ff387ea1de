//! What cannot be merged safely is left out or refused, by name.

use serde_json::json;
use weft_e2e::cloning::{load, save};
use weft_e2e::{Assembly, Compile, Framework, read, require, write};
use weft_model::il::{Body, Op};

use crate::{library, merge, remove};

const APP: &str = r#"using System.Reflection;
[assembly: Marks.Once("app")]
Console.WriteLine(Type.GetType("Typed.Thing, Typed"));
Console.WriteLine(Load());
Console.WriteLine($"{new View()} {First.Use()} {Second.Use()} {Versioned.Number} {Granted.Use()} {Found.Use()} {Plain.Use()}");
static string Load() => Assembly.Load("Loaded").GetName().Name!;
namespace Shared { class Helper; }
"#;

fn program() -> Assembly {
    let used = library("Used", "public class Base;").build();
    let view = library("Xaml", "public class View : Base;").reference(&used);
    let view = view.file("x", "").flag("-resource:x,Xaml.g.resources");
    let clash = |name: &str| {
        library(
            name,
            &format!("public class Same; public class {name} {{ public static int Use() => 1; }}"),
        )
    };
    let grant = r#"[assembly: System.Runtime.CompilerServices.InternalsVisibleTo("Granted")] class Inner { internal static int N = 2; }"#;
    let granted =
        library("Granted", "public class Granted { public static int Use() => Inner.N; }");
    let marks = "namespace Marks { public class Once(string text) : Attribute { public string Text => text; } }";
    let marks = library("Marks", marks).build();
    let libraries = [
        view,
        clash("First"),
        clash("Second"),
        library("Typed", "namespace Typed { public class Thing; }"),
        library("Loaded", ""),
        library("Configured", "public class Sink;"),
        library("Idle", ""),
        library("Versioned", "public class Versioned {\n public static Version Number => typeof(Versioned).Assembly.GetName().Version; }"),
        granted.reference(&library("Excluded", grant).build()),
        library("Found", r#"public class Found { public static Type Use() => Type.GetType("Shared.Helper"); } namespace Shared { class Helper; }"#),
        library("Plain", r#"[assembly: Marks.Once("plain")] public class Plain { public static int Use() => 3; }"#).reference(&marks),
    ];
    let app = Compile::source("App.cs", APP).reference(&used).reference(&marks);
    libraries.iter().fold(app, |app, library| app.reference(&library.build())).build()
}

#[test]
fn candidates_that_would_break_stay_and_the_program_runs() {
    require!(Dotnet);
    let app = program();
    let (expected, folder) = (app.run().success().stdout, app.folder());
    write(folder.join("native.dll"), "not managed");
    write(
        folder.join("settings.json"),
        "\u{FEFF}{\r\n\"Using\": [\"Configured\"], \"Logging\": { \"Plain\": 1 }\r\n}",
    );
    write(folder.join("Plain.pdb"), read(folder.join("First.pdb")));
    // Clearing the flag that says that all is IL makes it a mixed-mode assembly.
    let mut mixed = load(&library("Mixed", "").cached());
    mixed.image.headers.runtime_flags = 0;
    save(&mixed, &folder.join("Mixed.dll")).unwrap();

    let mut candidates = weft_e2e::files_under(folder);
    candidates.retain(|it| it.extension() == Some("dll"));
    let fields = json!({ "candidates": candidates, "exclude": ["exclu*", "Typo"], "configuration": [folder.join("settings.json")] });
    let said = app.request(json!({ "merge": fields })).success().to_string();
    for line in [
        "/src/App.cs(3,1): warning WEFT7501: Typed stays a file of its own, because Program::<Main>$ names it in the text \"Typed.Thing, Typed\"",
        "/src/App.cs(6,25): warning WEFT7501: Loaded stays",
        "WEFT7501: Xaml stays a file of its own, because it has XAML",
        "WEFT7501: Second stays a file of its own, because First also has a public type Same",
        "WEFT7501: Mixed stays a file of its own, because it has native code",
        "WEFT7501: Found stays a file of its own, because App has a type Shared.Helper, and so has Found, where Found::Use looks for it",
        "settings.json(2,1): warning WEFT7501: Configured stays",
        "WEFT7503: Used stays a file of its own, because Xaml is not merged, and uses it",
        "WEFT7503: Granted stays a file of its own, because Excluded is not merged, and grants it its internals",
        "WEFT7503: native.dll stays",
        "/src/Versioned.cs(2,34): warning WEFT7504: Versioned::get_Number takes the assembly Versioned for System.Reflection.Assembly::GetName",
        "warning WEFT7506: The code of Plain.dll has no source lines",
        "warning WEFT7508: 'Typo' matches no assembly",
        "WEFT7509: No code refers to Idle",
        "warning WEFT7510: Plain has another Marks.Once than App",
        "App.dll: merged 5 assemblies (left out: 9 others)",
    ] {
        assert!(said.contains(line), "no '{line}' in {said}");
    }
    remove(&app, &["First", "Idle", "Marks", "Plain", "Versioned"]);
    assert_eq!(app.run().success().stdout, expected);
}

#[test]
fn a_library_that_was_named_by_hand_is_refused() {
    require!(Dotnet);
    let app = program();
    let refused = |libraries: &[&str], output: &str| {
        merge(&app, &[libraries, &["-o", output]].concat()).exits_with(1)
    };
    refused(&["First.dll", "Second.dll"], "out/App.dll")
        .says("WEFT7502: Second cannot be merged, because First also has");
    refused(&["Used.dll"], "out/App.dll")
        .says("WEFT7502: Used cannot be merged, because Xaml is not merged, and uses it");
    refused(&["Typed.dll"], "out/App.dll").says("add --anyway Typed");
    refused(&["Absent.dll"], "out/App.dll").says("Absent.dll").says("does not exist");
    refused(&["App.pdb"], "out/App.dll").says("This is not a .NET assembly");
    let view = Assembly::copy_of(&app.folder().join("Xaml.dll"));
    merge(&view, &["Used.dll", "-o", "Other.dll"])
        .exits_with(1)
        .says("cannot have another name than Xaml");
    let older = library("Older", "public class Older;").framework(Framework::NetStandard20).build();
    let newer = app.folder().join("Plain.dll");
    merge(&older, &[newer.as_str(), "-o", "Older.dll"])
        .exits_with(1)
        .says("a newer .NET than Older");
    assert!(!app.folder().join("out").exists());

    merge(&app, &["Typed.dll", "-o", "out/App.dll", "--anyway", "Typed"])
        .success()
        .says("merged Typed");
    merge(&view, &["Used.dll", "-o", "Xaml.dll"])
        .success()
        .says("WEFT7507: The public API exposes types of Used, such as Base");
}

#[test]
fn an_error_that_a_library_came_with_does_not_stop_the_merge() {
    require!(Dotnet);
    let faulty = library("Faulty", "public class Faulty { public static int Use() => 1; }").build();
    let mut module = load(&faulty.path());
    let method = module.find_method(module.find_type("", "Faulty").unwrap(), "Use").unwrap();
    module.set_body(method, Body::default().emit(Op::Ldnull, ()).emit(Op::Ret, ())).unwrap();
    save(&module, &faulty.path()).unwrap();
    let app = Compile::source("App.cs", "Faulty.Use();").reference(&faulty).build();

    merge(&app, &["Faulty.dll", "-o", "App.dll", "--verify", "all"]).success();
    weft_e2e::Run::run(weft_e2e::weft().arg("verify").arg(app.path()))
        .exits_with(1)
        .says("Faulty::Use");
}
