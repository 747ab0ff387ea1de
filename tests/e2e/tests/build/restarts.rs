//! What a build prepares for hot reload, and which edits the generator then restarts for.

use weft_e2e::{
    Compile, Run, Tool, assert_same_lines, copy_folder, newest_version_in, read, repository,
    require, sdk_folder, weft,
};

use crate::watch::packages;
use crate::workspace::{TRACE, WEFT, Workspace};

const GENERATOR: &str = "hot-reload/Weft.HotReload.Generator.dll";

#[test]
fn the_generator_restarts_for_what_cannot_be_repaired() {
    require!(Dotnet, Dotnet8, Feed);
    let workspace = Workspace::new();
    copy_folder(&repository().join("tests/fixtures/hot-reload/decisions"), &workspace.root);
    let library = r#"<ProjectReference Include="../Library/Library.csproj" />"#;
    let everything = packages(&["Persistence", "PropertyChanged", "ConfigureAwait", "MethodTimer"])
        + r#"<WeftAspect Include="LogAttribute" Methods="Items.*" /><WeftPatch Include="fix.il" />"#
        + library;
    let trace = "<WeftTrace>console</WeftTrace><WeftTraceInclude>Traced.*</WeftTraceInclude>";
    let projects = [
        ("Library/Library.csproj", "", WEFT),
        ("Sharp/Sharp.csproj", trace, &everything),
        ("Basic/Basic.vbproj", "", library),
        ("Guarded/Guarded.csproj", "", &packages(&["NullGuard"])),
        ("Restarting/Restarting.csproj", "<WeftHotReload> Restart </WeftHotReload>", library),
        ("Obfuscated/Obfuscated.csproj", "<WeftObfuscate>true</WeftObfuscate>", library),
    ];
    projects
        .iter()
        .for_each(|(file, properties, items)| workspace.project(file, properties, items));
    workspace.solution_of_files(&projects.map(|it| it.0));
    workspace.dotnet(&["build", "-p:WeftVerify=all"]).success();

    let mut host = Compile::tool("tests/hosts/RestartHost");
    for language in ["", ".CSharp", ".VisualBasic"] {
        let name = format!("Microsoft.CodeAnalysis{language}.dll");
        let library = read(sdk_folder().join("Roslyn/bincore").join(&name));
        host = host.file(&format!("out/{name}"), library).flag(&format!("-reference:out/{name}"));
    }
    let (host, generator) = (host.build(), workspace.package().join(GENERATOR));
    let folders = projects.map(|it| it.0.split_once('/').unwrap().0);
    let ran = host.command().arg(&generator).args(folders.map(|it| workspace.path(it))).run();
    let expected = folders.map(|it| workspace.text(&format!("{it}/edits.txt"))).concat();
    assert_same_lines(&expected, &ran.success().stdout);

    // It was compiled against declarations of our own, so all that it names must be in the oldest compiler.
    let oldest = |folder| newest_version_in(&Tool::Dotnet8.folder().join(folder), 8).unwrap();
    let mut verify = weft();
    verify.arg("verify").arg(&generator).arg("-r").arg(oldest("sdk").join("Roslyn/bincore"));
    verify.arg("-r").arg(oldest("shared/Microsoft.NETCore.App"));
    verify.run().success().says("0 errors, 0 warnings");
}

#[test]
fn only_an_enhanced_build_that_is_not_optimised_is_prepared() {
    require!(Dotnet, Feed);
    let workspace = Workspace::with_app("");
    workspace.dotnet(&["restore", "App"]).success();
    let built = |flags: &[&str]| {
        workspace.build(&[&["App", "--no-restore"], flags].concat());
        read(workspace.path("App/bin/Debug/net10.0/App.dll"))
    };
    let (off, optimised) = ("-p:WeftHotReload=off", "-p:Optimize=true");
    assert!(built(&[]) == built(&["-p:WeftEnabled=false"]));
    assert!(built(&[TRACE, optimised]) == built(&[TRACE, optimised, off]));
    assert!(built(&[TRACE, off]).len() < built(&[TRACE]).len());

    std::fs::remove_file(workspace.path("App/bin/Debug/net10.0/Weft.Runtime.dll")).unwrap();
    workspace.run_app("App").says("hello");
    let refused = workspace.dotnet(&["build", "App", "--no-restore", "-p:WeftHotReload=always"]);
    refused.exits_with(1).says("WEFT0003").says("repair, restart");
}
