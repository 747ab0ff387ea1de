//! Weft in a chain with a rewriter that is built on Mono.Cecil.

use weft_e2e::{Tool, copy_folder, files_under, repository, require};

use crate::workspace::{TRACE, Traced, WEFT, Workspace, xml};

/// A target that rewrites the assembly whenever it is newer than the target's own stamp.
fn rewriter(name: &str, hook: &str) -> String {
    format!(
        r#"<Target Name="{name}" {hook} Inputs="@(IntermediateAssembly)" Outputs="obj/{name}.stamp">
             <Exec Command='"$(DOTNET_HOST_PATH)" ../Rewriter/bin/Debug/net10.0/Rewriter.dll "@(IntermediateAssembly)" {name}' />
             <Touch Files="obj/{name}.stamp" AlwaysCreate="true" />
           </Target>"#
    )
}

fn with_rewriter() -> Workspace {
    let workspace = Workspace::new();
    let cecil = files_under(&Tool::Mono.folder().join("gac/Mono.Cecil"));
    let cecil = cecil
        .iter()
        .find(|file| file.as_str().contains("0.11") && file.ends_with("Mono.Cecil.dll"));
    let cecil = format!(r#"<Reference Include="{}" />"#, xml(cecil.unwrap().as_str()));
    workspace.app("Rewriter", "", &cecil);
    copy_folder(&repository().join("tests/projects/Rewriter"), &workspace.path("Rewriter"));
    workspace.build(&["Rewriter"]);
    workspace
}

#[test]
fn what_an_earlier_one_broke_is_reported_on_request() {
    require!(Dotnet, Mono, Feed);
    let workspace = with_rewriter();
    workspace.app("App", "", WEFT);
    workspace.extend("App/App.csproj", &rewriter("Broken", r#"AfterTargets="AfterCompile""#));
    assert_eq!(workspace.build(&["App"]).weft_lines(), [""; 0]);

    let built = workspace.dotnet(&["build", "App", "-p:WeftVerifyInput=true"]).success();
    built.says("warning WEFT2").says("App.Program::Broken").says(" 1 Warning(s)");
}

#[test]
fn both_take_effect_once_in_either_order() {
    require!(Dotnet, Mono, Feed);
    let workspace = with_rewriter();

    // Fody's hook, set after Weft's targets are imported; two older hooks; and one that follows Weft.
    workspace.write(
        "Triggered/Directory.Build.targets",
        "<Project><PropertyGroup>
           <TargetsTriggeredByCompilation>$(TargetsTriggeredByCompilation);Other</TargetsTriggeredByCompilation>
         </PropertyGroup></Project>",
    );
    let cases = [
        ("Triggered", "", true),
        ("AfterCore", r#"AfterTargets="CoreCompile""#, true),
        ("AfterAll", r#"AfterTargets="AfterCompile""#, true),
        ("AfterWeft", r#"AfterTargets="WeftEnhance""#, false),
    ];
    for (name, hook, _) in cases {
        workspace.app(name, "", WEFT);
        workspace.extend(&format!("{name}/{name}.csproj"), &rewriter("Other", hook));
    }
    workspace.solution(&cases.map(|(name, ..)| name));
    let times = || {
        cases.map(|(name, ..)| workspace.modified(&format!("{name}/obj/Debug/net10.0/{name}.dll")))
    };
    let check = |main: &[&str]| {
        for (name, _, before_weft) in cases {
            let indent = "  ".repeat(main.len());
            let (other, greet) =
                (format!("{indent}App.Program.Other"), format!("{indent}App.Program.Greet"));
            let other = [other.as_str()].into_iter().filter(|_| before_weft);
            let calls: Vec<_> = main.iter().copied().chain(other).chain([greet.as_str()]).collect();
            workspace.run_app(name).prints("Other hello", &calls);
        }
    };

    workspace.build(&[TRACE]);
    check(&["App.Program.Main"]);
    let built = times();
    workspace.build(&[TRACE]);
    assert_eq!(times(), built);

    workspace.build(&[TRACE, "-p:WeftTraceExclude=*.Main"]);
    check(&[]);
}
