//! Enhancers that users write.

use weft_e2e::{Run, fixture_text, require};

use crate::workspace::{NO_CALLS, PROGRAM, Traced, VERSION, WEFT, Workspace};

const ENHANCER: &str = r#"<ProjectReference Include="../Enhancer/Enhancer.csproj" OutputItemType="WeftEnhancer" ReferenceOutputAssembly="false" />"#;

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
    let workspace = Workspace::new();
    workspace.app("App", "", &format!("{WEFT}{ENHANCER}"));
    workspace.project(
        "Enhancer/Enhancer.csproj",
        "",
        &format!(r#"<PackageReference Include="Weft.Authoring" Version="{VERSION}" />"#),
    );
    workspace.write("Enhancer/Enhancers.cs", &fixture_text("authoring/Enhancers.cs"));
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
    build().success().says(&format!("Program.cs({greet},")).says("warning SCENE001: edited");
    workspace.run_app("App").prints("first hello \" ret {", NO_CALLS);

    workspace.edit("Enhancer/Enhancers.cs", "\"first\"", "\"second\"");
    build().success();
    workspace.run_app("App").prints("second hello \" ret {", NO_CALLS);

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
fn patches_and_aspect_items_follow_the_project() {
    require!(Dotnet, Feed);
    let workspace = Workspace::new();
    workspace.app(
        "App",
        "",
        &format!(
            r#"{WEFT}<WeftPatch Include="fix.il" /><WeftAspect Include="Loud" Methods="*.Greet" />"#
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
    workspace.build(&["App", "-p:WeftDebugIL=true"]);
    workspace.run_app("App").prints("again!", NO_CALLS);
    assert!(workspace.text("App/obj/Debug/net10.0/App.dll.weft.il").contains("Loud::Mark"));
}
