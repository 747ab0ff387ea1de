//! Strong names and symbols follow the project's ordinary properties.

use weft_e2e::{Run, mono_tool, read, repository, require, write};

use crate::workspace::{CALLS, TRACE, Traced, WEFT, Workspace};

#[test]
fn the_projects_signing_and_symbol_settings_hold() {
    require!(Dotnet, Feed, Mono);
    // MSBuild splits lists at a semicolon, so the key's path is at risk here.
    let workspace = Workspace::in_folder("semi;colon");
    workspace.write("README.md", "");
    let sn = |arguments: &[&str]| workspace.command(mono_tool("sn")).args(arguments).run();
    sn(&["-k", "pair.snk"]).success();
    sn(&["-p", "pair.snk", "public.snk"]).success();
    let key = |file| {
        format!(
            r"<SignAssembly>true</SignAssembly><AssemblyOriginatorKeyFile>..\{file}</AssemblyOriginatorKeyFile>"
        )
    };
    let cases = [
        ("Signed", key("pair.snk") + "<DebugType>embedded</DebugType>"),
        ("Delayed", key("public.snk") + "<DelaySign>true</DelaySign><DebugType>none</DebugType>"),
        ("Public", key("public.snk") + "<PublicSign>true</PublicSign><DebugType>full</DebugType>"),
    ];
    for (name, properties) in &cases {
        workspace.app(name, properties, WEFT);
    }
    workspace.solution(&cases.each_ref().map(|(name, _)| name));
    let built = workspace.build(&[TRACE]);
    let remarks = built.weft_lines().into_iter().filter(|line| line.contains("PDB is portable"));
    assert_eq!(remarks.count(), 1, "{built}");

    let token = sn(&["-q", "-t", "public.snk"]).success().stdout;
    for (name, _) in cases {
        workspace.run_app(name).prints("hello", CALLS);
        let dll = format!("{name}/bin/Debug/net10.0/{name}.dll");
        assert_eq!(sn(&["-q", "-T", &dll]).success().stdout, token);
        assert_eq!(sn(&["-v", &dll]).code == Some(0), name == "Signed", "{name}");
    }
}

#[test]
fn a_key_container_signs_on_windows_and_is_refused_elsewhere() {
    require!(Dotnet, Feed);
    let workspace = Workspace::with_app("<SignAssembly>true</SignAssembly>");
    for file in
        ["tests/projects/KeyContainer/Directory.Build.targets", "msbuild/StrongName.targets"]
    {
        let file = repository().join(file);
        write(workspace.path(file.file_name().unwrap()), read(&file));
    }
    let name = format!("WeftTest{}", std::process::id());
    let container = format!("-p:Container={name}");
    let refused = workspace.dotnet(&["build", "App", TRACE, &container]).exits_with(1).says(&name);
    if !cfg!(windows) {
        refused.says("error WEFT1").says("Windows");
        return;
    }

    refused.says("error WEFT8007");
    let dll = workspace.path("App/bin/Debug/net10.0/App.dll");
    workspace.build(&["App", TRACE, &container, "-p:InstallKey=true"]);
    workspace.run_app("App").prints("hello", CALLS);
    let by_container = read(&dll);
    workspace.build(&["App", TRACE, "-t:Rebuild"]);
    assert!(read(&dll) == by_container, "the key file gives another signature");
}
