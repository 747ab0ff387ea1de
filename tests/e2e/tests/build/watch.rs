//! Edits to a program that runs under the real `dotnet watch`.

use std::process::Command;

use weft_e2e::{Tool, copy_folder, dotnet, dotnet8, files_under, repository, require};

use crate::watcher::Process::{New, Same};
use crate::watcher::Watch;
use crate::workspace::{WEFT, Workspace};

const CODE: &str = "App/Code.cs";

#[derive(Clone, Copy)]
enum Sdk {
    Oldest,
    Newest,
}

pub fn packages(names: &[&str]) -> String {
    names.iter().map(|name| WEFT.replace("Enhancer", name)).collect()
}

impl Sdk {
    fn workspace(self, fixture: &str, items: &str) -> Workspace {
        let workspace = Workspace::new();
        copy_folder(&repository().join("tests/fixtures/hot-reload").join(fixture), &workspace.root);
        workspace.project("App/App.csproj", "<OutputType>Exe</OutputType>", items);
        if let Self::Oldest = self {
            workspace.edit("App/App.csproj", "net10.0", "net8.0");
        }
        workspace
    }

    fn dotnet(self, test: &str) -> Command {
        let Self::Oldest = self else { return dotnet() };
        // Its compiler cannot use the others' server. This one ends with the watcher.
        let mut command = dotnet8();
        command.env("SharedCompilationId", format!("weft-{test}-{}", std::process::id()));
        command
    }
}

/// Writes a library for .NET Standard, with the SDK's own reference assembly in place of a package.
fn standard_library(workspace: &Workspace, name: &str, items: &str) {
    let file = format!("{name}/{name}.csproj");
    let properties = "<DisableImplicitFrameworkReferences>true</DisableImplicitFrameworkReferences>\
                      <LangVersion>12</LangVersion>";
    let standard =
        r#"<Reference Include="$(MSBuildExtensionsPath)/ref/netstandard.dll" Private="false" />"#;
    workspace.project(&file, properties, &format!("{standard}{items}"));
    workspace.edit(&file, "net10.0", "netstandard2.0");
}

/// Aspects, the trace and persistence. No edit changes what the program prints, but for the number of the edit.
fn repairs(sdk: Sdk) {
    require!(Dotnet, Dotnet8, Feed, Sqlite);
    let sqlite = Tool::Sqlite.folder().join("Mono.Data.Sqlite.dll");
    let items = packages(&["Persistence"])
        + &format!(
            r#"<Reference Include="{sqlite}" /><ProjectReference Include="../Late/Late.csproj" />"#
        );
    let workspace = sdk.workspace("repair", &items);
    standard_library(&workspace, "Late", WEFT);
    let (mut watch, first) = Watch::start(&workspace, sdk.dotnet("repairs"));
    insta::allow_duplicates! {
        insta::assert_snapshot!("repaired_program", first.replace(" | ", "\n"));
    }
    // The program loads this library after the third edit.
    assert_eq!(watch.edit("Late/Library.cs", "late one", "late two"), (Same, first.clone()));

    let mut state = String::new();
    for edit in 1..=10 {
        let number = format!("g{edit}");
        let mut code = workspace.text(CODE).replace(&format!("g{}", edit - 1), &number);
        while let Some((head, rest)) = code.split_once(&format!("/*{edit}:")) {
            code = head.to_owned() + &rest.replacen("*/", "", 1);
        }
        state = first.replace("g0", &number);
        assert_eq!(watch.save(&[(CODE, code)]), (Same, state.clone()), "edit {edit}");
    }
    state = state.replace("late two", "late three");
    assert_eq!(watch.edit("Late/Library.cs", "late two", "late three"), (Same, state.clone()));

    // A fresh build of all those edits does the same.
    let added = "public void Layout()";
    assert_eq!(
        watch.edit(CODE, added, &format!("[Mark] void Added() {{ }} {added}")),
        (New, state)
    );
}

#[test]
fn edited_methods_stay_enhanced_with_sdk_8() {
    repairs(Sdk::Oldest);
}

#[test]
fn edited_methods_stay_enhanced_with_sdk_10() {
    repairs(Sdk::Newest);
}

/// The replacements for Fody's add-ins, mixins and patches; and then custom enhancers and obfuscation.
fn restarts(sdk: Sdk) {
    require!(Dotnet, Dotnet8, Feed);
    let all = ["Enhancer", "PropertyChanged", "NullGuard", "MethodTimer", "ConfigureAwait"];
    let workspace =
        sdk.workspace("restart", &(packages(&all) + r#"<WeftPatch Include="fix.il" />"#));
    let (mut watch, mut state) = Watch::start(&workspace, sdk.dotnet("restarts"));
    assert_eq!(
        state,
        "plain, Name, refused text, work, timed Work, loaded, ITagged by the mixin, patched"
    );
    let edits = [
        (CODE, r#""plain""#, r#""simple""#, Same, ("plain", "simple")),
        // The compiler writes every method again, with no change to what it does.
        (CODE, "\n    ", "\n        ", Same, ("", "")),
        (CODE, r#""nobody""#, "Name", New, ("Name", "Greeting, Name")),
        (CODE, r#""taken""#, "text", New, ("", "")),
        (CODE, "\n        ", "\n  // Less deep.\n  ", Same, ("", "")),
        (CODE, r#""work""#, r#""toil""#, New, ("work", "toil")),
        (CODE, r#""loaded""#, r#""ready""#, New, ("loaded", "ready")),
        (CODE, "by the mixin", "mixed in", Same, ("by the mixin", "mixed in")),
        (
            CODE,
            "class Host\n{",
            r#"class Host { public string Tag => " own";"#,
            New,
            ("mixed in", "own"),
        ),
        ("App/fix.il", "patched", "mended", New, ("patched", "mended")),
    ];
    for (file, old, new, process, (was, is)) in edits {
        state = state.replacen(was, is, 1);
        assert_eq!(watch.edit(file, old, new), (process, state.clone()), "{new}");
    }
}

#[test]
fn other_edits_restart_with_sdk_8() {
    restarts(Sdk::Oldest);
}

#[test]
fn other_edits_restart_with_sdk_10() {
    restarts(Sdk::Newest);
}

/// Either may touch any method.
fn restarts_for_all_code(sdk: Sdk) {
    require!(Dotnet, Dotnet8, Feed);
    let enhancer = r#"<ProjectReference Include="../Enhancer/Enhancer.csproj" OutputItemType="WeftEnhancer" ReferenceOutputAssembly="false" />"#;
    let workspace = sdk.workspace("custom", &format!("{WEFT}{enhancer}"));
    workspace.edit(
        "App/App.csproj",
        "<OutputType>",
        "<WeftObfuscate>true</WeftObfuscate><OutputType>",
    );
    standard_library(&workspace, "Enhancer", &packages(&["Authoring"]));
    let (mut watch, first) = Watch::start(&workspace, sdk.dotnet("all"));
    assert_eq!(first, "open");
    assert!(
        files_under(&workspace.path("App/obj")).iter().any(|it| it.ends_with("App.weft-map.json"))
    );
    let mut word = "open";
    for edit in 1..=10 {
        let found = if edit % 5 == 0 {
            let old = std::mem::replace(&mut word, if edit == 5 { "secret" } else { "told" });
            watch.edit(CODE, old, word)
        } else {
            watch.edit(CODE, "    static string Word", "    // A comment.\n    static string Word")
        };
        let remark = if word == "secret" { "censored " } else { "" };
        let process = if edit % 5 == 0 { New } else { Same };
        assert_eq!(found, (process, format!("{remark}{word}")), "edit {edit}");
    }
}

#[test]
fn custom_enhancers_and_obfuscation_restart_with_sdk_8() {
    restarts_for_all_code(Sdk::Oldest);
}

#[test]
fn custom_enhancers_and_obfuscation_restart_with_sdk_10() {
    restarts_for_all_code(Sdk::Newest);
}

#[test]
fn an_edit_that_gets_past_the_generator_stops_the_program() {
    require!(Dotnet, Feed);
    let workspace = Sdk::Newest.workspace(
        "restart",
        &packages(&["Enhancer", "PropertyChanged", "MethodTimer", "ConfigureAwait"]),
    );
    workspace.extend(
        "App/App.csproj",
        r#"<Target Name="DropGenerator" AfterTargets="_WeftAddRestartGenerator">
             <ItemGroup><Analyzer Remove="@(Analyzer)" /></ItemGroup>
           </Target>"#,
    );
    let (mut watch, _) = Watch::start(&workspace, dotnet());
    workspace.edit(CODE, r#""work""#, r#""toil""#);
    let said = watch.wait(|line| line.contains("Weft: an edit"));
    assert!(said.contains("App.dll cannot be enhanced: Timed.Work needs a build."), "{said}");
    watch.wait(|line| line.contains("Exited with error code 70"));
}
