//! Enhancers that users write.

use std::fs;

use weft_e2e::{Assembly, Compile, Run, fixture_text, read, repository, require, write};

use crate::workspace::{NO_CALLS, PROGRAM, Traced, VERSION, WEFT, Workspace};

fn choose(workspace: &Workspace, scenario: &str) {
    let attribute = "class ScenarioAttribute : System.Attribute { public string Suffix; public ScenarioAttribute(string name) { } }";
    workspace.write(
        "App/Scenario.cs",
        &format!(r#"[assembly: Scenario("{scenario}", Suffix = "\" ret {{")] {attribute}"#),
    );
}

#[test]
fn an_enhancer_edits_reports_fails_and_is_rebuilt_in_one_node() {
    require!(Dotnet, Feed);
    let workspace = Workspace::with_enhancer(&fixture_text("authoring/Enhancers.cs"));
    // The server keeps the node that runs the task.
    let build = || {
        workspace
            .command(weft_e2e::dotnet())
            .args(["build", "App"])
            .env("MSBUILDUSESERVER", "1")
            .run()
    };
    let greet = PROGRAM.lines().position(|line| line.contains("string Greet")).unwrap() + 1;

    choose(&workspace, "edit");
    build()
        .success()
        .says(&format!("Program.cs({greet},"))
        .says("warning SCENE001: edited")
        .says("App Debug net10.0 True True");
    workspace.run_app("App").prints("first hello \" ret {", NO_CALLS);

    workspace.edit("Enhancer/Enhancers.cs", "\"first\"", "\"second\"");
    build().success();
    workspace.run_app("App").prints("second hello \" ret {", NO_CALLS);
    let replay = ["enhance", "--request", "App/obj/Debug/net10.0/App.dll.weft.request.json"];
    let replayed = weft_e2e::weft().current_dir(&workspace.root).args(replay).run();
    replayed.exits_with(1).says("error WEFT5504").says("Enhancer.dll");

    for (scenario, words) in [
        (
            "bad IL",
            [
                &format!("Program.cs({greet},"),
                "error WEFT2030: App.Program::Greet",
                "ScenarioEnhancer",
            ],
        ),
        ("bad text", ["error WEFT5502", "Shout", "Enhancers.cs:line 32"]),
        ("unknown", ["error WEFT5502", "no such scenario", "Enhancers.cs:line 35"]),
    ] {
        choose(&workspace, scenario);
        words.iter().fold(build().exits_with(1), |ran, word| ran.says(word));
    }
}

#[test]
fn an_enhancers_assembly_is_unloaded_after_its_run() {
    require!(Dotnet, Feed);
    let workspace = Workspace::with_app("");
    workspace.dotnet(&["restore", "App"]).success();
    let enhancer = read(workspace.compiled_enhancer("authoring/Unloading.cs"));
    ["first", "second"]
        .iter()
        .for_each(|it| write(workspace.path(&format!("App/{it}.dll")), &enhancer));
    workspace.extend(
        "App/App.csproj",
        r#"<ItemGroup><WeftEnhancer Include="first.dll;second.dll" /></ItemGroup>"#,
    );
    workspace.dotnet(&["build", "App", "--no-restore"]).success().says("run 2, 1 loaded");
}

#[test]
fn an_enhancer_for_the_first_release_still_compiles_sees_and_does_the_same() {
    require!(Dotnet, Feed);
    let workspace = Workspace::new();
    let authoring = WEFT.replace("Weft.Enhancer", "Weft.Authoring");
    let survey = r#"<Reference Include="Survey.dll" /><WeftEnhancer Include="Survey.dll" />"#;
    workspace.app("App", "", &format!("{WEFT}{authoring}{survey}"));
    let released = repository().join("tests/fixtures/released/authoring/Survey.dll");
    write(workspace.path("App/Survey.dll"), read(released));
    workspace.edit(
        "App/Program.cs",
        "=> System.Console.WriteLine(Greet());",
        r#"{ System.Console.WriteLine(Greet()); Survey.Run(System.AppContext.BaseDirectory + "Copy.dll"); }"#,
    );
    workspace.build(&["App"]);
    let expected = format!("hello from Program\n{}", fixture_text("released/authoring/survey.txt"));
    assert_eq!(workspace.run("App/bin/Debug/net10.0/App.dll").stdout, expected);
    assert!(workspace.compiled_enhancer("released/authoring/Survey.cs").exists());
}

const AROUND_MACHINES: &str = "\
enter worker 7, before await, started, after await, leave text, result 2, \
enter worker 7, before await, started, after await, leave text, failed, \
created, enter lists, item 2, item 2, leave 1.5, enter lists, leave 1.5, first 2, \
enter lists, item 3, leave c";

#[test]
fn edits_do_what_they_say_or_are_refused() {
    require!(Dotnet, Feed);
    let workspace = Workspace::new();
    workspace.project(
        "Edits/Edits.csproj",
        "<OutputType>Exe</OutputType>",
        &format!(r#"<PackageReference Include="Weft.Authoring" Version="{VERSION}" />"#),
    );
    workspace.write("Edits/Edits.cs", &fixture_text("authoring/Edits.cs"));
    workspace.build(&["Edits"]);
    let edit = |name: &str, target: &Assembly| {
        let (edits, copy) = (workspace.path("Edits/bin/Debug/net10.0/Edits.dll"), target.copy());
        (
            workspace.dotnet(&[edits.as_str(), name, target.path().as_str(), copy.path().as_str()]),
            copy,
        )
    };
    let target = || Compile::fixture("authoring/Target.cs");
    let (debug, release) = (target().build(), target().release().build());

    for (name, target, lines) in [
        ("machines", &debug, AROUND_MACHINES),
        ("machines", &release, AROUND_MACHINES),
        ("guards", &debug, "ab, no first, no second"),
        ("operands", &debug, "102, 101"),
        ("attribute", &debug, "e%CC%81%EF%B8%8F 5"),
        ("new bodies", &debug, "enter, new, leave, found"),
    ] {
        let (ran, edited) = edit(name, target);
        ran.success();
        let printed = edited.command().arg(name).run().success().stdout;
        assert_eq!(printed.lines().collect::<Vec<_>>().join(", "), lines, "{name}");
    }
    for (name, words) in [
        ("async", "cannot be or call an async void method"),
        ("parameter as local", "is a parameter. Use ldarg"),
        ("same method", "Program already has 'Sum', and Add replaces nothing"),
        ("same class", "already has the class Lists, and Add replaces nothing"),
        ("edit of a replaced body", "Put all of the code in ReplaceBody"),
        ("return from a machine", "Program::Later. The entry and exit code of an async method"),
        ("branch out of a machine", "cannot branch to the method's instructions"),
        ("local of the starter", "cannot share a local with the method's instructions"),
        ("span in a machine", "lives only on the stack"),
    ] {
        edit(name, &debug).0.exits_with(1).says(words);
    }
    edit("caught", &debug).0.exits_with(1).says("WEFT5503").says("caught the exception of an edit");
}

#[test]
fn patches_and_aspect_items_follow_the_project() {
    require!(Dotnet, Feed);
    let workspace = Workspace::new();
    workspace.app(
        "App",
        "",
        &format!(
            r#"{WEFT}<WeftPatch Include="fix.il" /><WeftAspect Include="Loud" Methods="*.Greet;*.Main" Members="Methods" Returning="System.String" DerivedFrom="App.Program" />"#
        ),
    );
    workspace.write(
        "App/fix.il",
        r#".class App.Program { .method public static string Greet() { ldstr "patched" ret } }"#,
    );
    workspace.write("App/Loud.cs", r#"class Loud : Weft.AspectAttribute { [Weft.OnSuccess] public static void Mark([Weft.Result] ref string text) => text += "!"; }"#);
    workspace.build(&["App"]);
    workspace.run_app("App").prints("patched!", NO_CALLS);

    workspace.edit("App/fix.il", "patched", "again");
    workspace.edit("App/fix.il", ".class", ".mresource public note.txt { } .class");
    workspace.write("App/note.txt", "first note");
    workspace.build(&["App", "-p:WeftDebugIL=true"]);
    workspace.run_app("App").prints("again!", NO_CALLS);
    assert!(workspace.text("App/obj/Debug/net10.0/App.dll.weft.il").contains("Loud::Mark"));

    workspace.write("App/note.txt", "second note");
    workspace.build(&["App", "-p:WeftDebugIL=true"]);
    let program = weft_e2e::read(workspace.path("App/bin/Debug/net10.0/App.dll"));
    assert!(String::from_utf8_lossy(&program).contains("second note"));
}

/// Visual Studio builds only if one of these items has changed.
#[test]
fn the_up_to_date_check_learns_of_every_input() {
    require!(Dotnet, Feed);
    let workspace = Workspace::with_enhancer(&fixture_text("authoring/Enhancers.cs"));
    choose(&workspace, "edit");
    workspace.write("App/fix.il", ".mresource public note.txt { }");
    workspace.write("App/note.txt", "note");
    // Imported after Weft's targets. The target stands for Visual Studio's own.
    workspace.write(
        "App/Directory.Build.targets",
        r#"<Project>
             <ItemGroup><WeftPatch Include="fix.il" /></ItemGroup>
             <Target Name="CollectUpToDateCheckInputDesignTime" />
           </Project>"#,
    );
    workspace.dotnet(&["build", "App"]).success();

    let listed = workspace.dotnet(&[
        "msbuild",
        "App",
        "-t:CollectUpToDateCheckInputDesignTime",
        "-p:DesignTimeBuild=true",
        "-p:BuildProjectReferences=false",
        "-getItem:UpToDateCheckInput,AdditionalDesignTimeBuildInput",
    ]);
    let listed: serde_json::Value = serde_json::from_str(&listed.success().stdout).unwrap();
    let lists = |item: &str, file: &str| {
        let mut items = listed["Items"][item].as_array().unwrap().iter();
        let file = workspace.path(file).canonicalize().unwrap();
        items
            .any(|it| fs::canonicalize(it["FullPath"].as_str().unwrap()).is_ok_and(|it| it == file))
    };
    for file in ["App/fix.il", "App/note.txt", "Enhancer/bin/Debug/net10.0/Enhancer.dll"] {
        assert!(lists("UpToDateCheckInput", file), "{file}: {listed:#}");
    }
    let found = "App/obj/Debug/net10.0/App.dll.weft.enhancers";
    assert!(lists("AdditionalDesignTimeBuildInput", found), "{listed:#}");
}

#[test]
fn settings_reach_the_enhancer_that_they_name() {
    require!(Dotnet, Feed);
    let workspace = Workspace::with_enhancer(
        r#"namespace My;
        public class Echo : Weft.Authoring.Enhancer
        {
            public override void Enhance(Weft.Authoring.AssemblyDef assembly) =>
                assembly.FindType("App.Program").ReportWarning("ECHO001", $"{Settings.Count} settings, and the word is {Settings["WORD"]}.");
        }"#,
    );
    let items = r#"<ItemGroup>
        <WeftSettings Include="my.echo" Word="first" Generator="2" Visible="false" />
        <WeftSettings Include="My.Echo" Word="a &quot;b\" />
        <WeftSettings Include="Trace" Sink="console" />
      </ItemGroup>"#;
    workspace.extend("App/App.csproj", items);
    let build = || workspace.dotnet(&["build", "App"]);
    build().success().says(r#"2 settings, and the word is a "b\."#).says("traced");

    workspace.edit("App/App.csproj", r#""Trace" Sink"#, r#""Ekho" Sink"#);
    build().exits_with(1).says("error WEFT0004").says("'Ekho'").says("My.Echo");
    workspace.edit("App/App.csproj", r#""Ekho" Sink"#, r#""Obfuscation" Map"#);
    build().exits_with(1).says("error WEFT8014").says("WeftObfuscationMap");
    workspace.edit("App/App.csproj", r#""Obfuscation" Map"#, r#""Trace" Sink"#);
    workspace.edit("App/App.csproj", "Word=", "Wort=");
    build().exits_with(1).says("no setting WORD, only Generator, Wort");
}
