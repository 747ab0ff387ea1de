//! Whether Weft reaches the consumers of a library is the library's choice.

use weft_e2e::require;

use crate::workspace::{TRACE, Traced, VERSION, WEFT, Workspace};

fn library(workspace: &Workspace, name: &str, items: &str, greeting: &str) {
    workspace.project(&format!("{name}/{name}.csproj"), "", items);
    let source =
        format!("public static class {name} {{ public static string Greet() => {greeting}; }}");
    workspace.write(&format!("{name}/{name}.cs"), &source);
}

fn consumer(workspace: &Workspace, name: &str, reference: &str, library: &str) {
    workspace.app(name, "", reference);
    workspace.edit(&format!("{name}/Program.cs"), "\"hello\"", &format!("{library}.Greet()"));
}

fn project_reference(name: &str) -> String {
    format!(r#"<ProjectReference Include="../{name}/{name}.csproj" />"#)
}

/// `Flowing` passes Weft on to its consumers, and `Private` keeps it to itself.
fn two_libraries() -> Workspace {
    let workspace = Workspace::new().with_own_package_folder("packages");
    library(&workspace, "Flowing", WEFT, "\"hello\"");
    let private = format!(
        r#"<PackageReference Include="Weft.Enhancer" Version="{VERSION}" PrivateAssets="all" />
           <PackageReference Include="Weft.Runtime" Version="{VERSION}" />"#
    );
    library(&workspace, "Private", &private, "\"hello\"");
    workspace
}

#[test]
fn through_packages() {
    require!(Dotnet, Feed);
    let workspace = two_libraries();
    workspace.solution(&["Flowing", "Private"]);
    workspace.dotnet(&["pack", "-m:1", TRACE, "-p:PackageOutputPath=../feed"]).success();

    workspace.restore_from(&[&workspace.path("feed")]);
    let package = |name| format!(r#"<PackageReference Include="{name}" Version="1.0.0" />"#);
    consumer(&workspace, "Reached", &package("Flowing"), "Flowing");
    consumer(&workspace, "Spared", &package("Private"), "Private");
    workspace.solution(&["Reached", "Spared"]);
    workspace.build(&["-m:1", TRACE]);

    let calls = ["App.Program.Main", "  App.Program.Greet", "    Flowing.Greet"];
    workspace.run_app("Reached").prints("hello", &calls);
    workspace.run_app("Spared").prints("hello", &["Private.Greet"]);
}

/// Without a PDB, which lists the references, the compiler writes the same bytes again.
#[test]
fn a_changed_reference_is_looked_at_even_if_the_assembly_is_the_same() {
    require!(Dotnet, Feed);
    let workspace = Workspace::new();
    library(&workspace, "Library", "", "\"hello\"");
    let items = project_reference("Library") + WEFT;
    let properties = "<DebugType>none</DebugType><WeftTraceInclude>None.*</WeftTraceInclude>";
    workspace.app("App", properties, &items);
    let build = || {
        let built = workspace.dotnet(&["build", "App", TRACE]);
        built.success().says("warning WEFT3004");
        weft_e2e::read(workspace.path("App/obj/Debug/net10.0/App.dll"))
    };
    let first = build();
    workspace.edit("Library/Library.cs", "{ public", "{ public const int New = 1; public");
    assert!(build() == first);
}

#[test]
fn through_a_chain_of_projects() {
    require!(Dotnet, Feed);
    let workspace = two_libraries();
    library(&workspace, "Open", &project_reference("Flowing"), "Flowing.Greet()");
    library(&workspace, "Closed", &project_reference("Private"), "Private.Greet()");
    consumer(&workspace, "Reached", &project_reference("Open"), "Open");
    consumer(&workspace, "Spared", &project_reference("Closed"), "Closed");
    let names = ["Flowing", "Private", "Open", "Closed", "Reached", "Spared"];
    workspace.solution(&names);
    workspace.build(&["-m:1", TRACE]);

    let calls =
        ["App.Program.Main", "  App.Program.Greet", "    Open.Greet", "      Flowing.Greet"];
    workspace.run_app("Reached").prints("hello", &calls);
    workspace.run_app("Spared").prints("hello", &["Private.Greet"]);

    // A new body leaves the reference assembly, and so the consumers, as they were.
    workspace.edit("Flowing/Flowing.cs", "hello", "changed");
    assert_eq!(workspace.build(&["-m:1", "Reached", TRACE]).weft_lines().len(), 1);
    workspace.run_app("Reached").prints("changed", &calls);

    // A new member has every consumer compiled, and enhanced, again.
    workspace.edit("Flowing/Flowing.cs", "{ public", "{ public const int New = 1; public");
    assert_eq!(workspace.build(&["-m:1", "Reached", TRACE]).weft_lines().len(), 3);
    workspace.run_app("Reached").prints("changed", &calls);
}

#[test]
fn a_project_that_nothing_enhances_is_told_that_its_aspects_are_idle() {
    require!(Dotnet, Feed);
    let workspace = two_libraries();
    workspace.write(
        "Private/Deny.cs",
        "public class Deny : Weft.AspectAttribute { [Weft.OnEntry] public static void Enter() { } }
         public class Guarded { [Deny(Inherit = true)] public virtual void Wipe() { } }
         class Secret : Deny { [Weft.OnExit] public static void Leave() { } }
         public interface ISecret { [Secret(Inherit = true)] void Wipe(); }",
    );
    let uses = [
        ("Applies", "class Store {\n[Deny] void Wipe() { } }"),
        ("Inherits", "class Store : Guarded {\npublic override void Wipe() { } }"),
        ("Hidden", "class Store : ISecret {\npublic void Wipe() { } }"),
        ("Mentions", "class Store { object Make() => new Deny(); }"),
    ];
    for (name, source) in uses {
        consumer(&workspace, name, &project_reference("Private"), "Private");
        workspace.write(&format!("{name}/{name}.cs"), source);
    }
    workspace.solution(&["Private", "Applies", "Inherits", "Hidden", "Mentions"]);
    let built = workspace.dotnet(&["build", "-m:1"]).success().says("warning WEFT8013");
    built
        .says("Applies.cs(2,")
        .says("Inherits.cs(2,")
        .says("the build would say: [Secret]")
        .says(" 3 Warning(s)");

    workspace.edit("Applies/Applies.cs", "Wipe", "Erase");
    for _ in 0..2 {
        let strict = ["build", "Applies", "-m:1", "-p:TreatWarningsAsErrors=true"];
        workspace.dotnet(&strict).exits_with(1).says("error WEFT8013");
    }
}
