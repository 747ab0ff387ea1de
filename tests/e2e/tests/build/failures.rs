//! Nothing that goes wrong may let unenhanced code through later.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use weft_e2e::{Run, dotnet, files_under, read, require, write};

use crate::workspace::{CALLS, TRACE, Traced, Workspace, modified};

/// One process, which ends with the build and so holds no library for the next.
const BUILD: [&str; 4] = ["build", "App", "-m:1", TRACE];
const PUBLISH: [&str; 7] = ["publish", "App", "--no-build", "-c", "Debug", "-o", "published"];

/// The library that the last build used.
fn native_library(workspace: &Workspace) -> Utf8PathBuf {
    let settings = workspace.text("App/obj/Debug/net10.0/App.dll.weft.settings");
    let files = files_under(&workspace.package().join("tasks/native"));
    let used = files.into_iter().find(|file| {
        let platform = file.parent().and_then(Utf8Path::file_name).unwrap();
        settings.contains(&format!("{platform}{}", std::path::MAIN_SEPARATOR))
    });
    used.expect("the settings name the library")
}

/// Replaces a file so that only reading it shows the change.
fn replace_unnoticed(file: &Utf8Path, contents: &[u8]) {
    let time = modified(file);
    write(file, contents);
    fs::File::options().write(true).open(file).unwrap().set_modified(time).unwrap();
}

#[test]
fn a_failed_enhancement_is_not_forgotten() {
    require!(Dotnet, Feed);
    let workspace = Workspace::with_app("").with_own_package_folder("packages");
    workspace.dotnet(&BUILD).success();
    let library = native_library(&workspace);
    let intact = read(&library);
    replace_unnoticed(&library, b"not a library");

    // A build with nothing to do does not load it.
    workspace.dotnet(&BUILD).success();

    workspace.edit("App/Program.cs", "hello", "changed");
    for _ in 0..2 {
        workspace.dotnet(&BUILD).exits_with(1).says("error WEFT8003: Cannot load ");
    }
    workspace.run_app("App").prints("hello", CALLS);
    workspace.dotnet(&PUBLISH).exits_with(1).says("error WEFT8005");
    assert!(!workspace.path("published/App.dll").exists());

    #[cfg(unix)]
    {
        workspace.write("abi.c", "unsigned weft_abi_version(void) { return 77; }");
        let mut cc = workspace.command(std::process::Command::new("cc"));
        cc.args(["-shared", "-fPIC", "abi.c", "-o", "abi.so"]).run().success();
        replace_unnoticed(&library, &read(workspace.path("abi.so")));
        workspace.dotnet(&BUILD).exits_with(1).says("error WEFT8004").says("ABI version 77");
    }

    // With no change to the source or the settings, only the missing stamp asks for this work.
    replace_unnoticed(&library, &intact);
    workspace.dotnet(&BUILD).success();
    workspace.run_app("App").prints("changed", CALLS);

    let platform = library.parent().unwrap();
    fs::rename(platform, platform.with_file_name("plan9-mips")).unwrap();
    workspace
        .dotnet(&BUILD)
        .exits_with(1)
        .says("error WEFT8002")
        .says(&format!("no native library for {}", platform.file_name().unwrap()))
        .says("plan9-mips");
}

#[test]
fn a_killed_build_is_not_forgotten() {
    require!(Dotnet, Feed);
    let workspace = Workspace::with_app("");
    workspace.extend(
        "App/App.csproj",
        r#"<Target Name="Die" BeforeTargets="WeftEnhance" Condition="'$(Die)' == 'true'">
             <Message Text="$([System.Environment]::Exit(9))" />
           </Target>"#,
    );
    workspace.dotnet(&BUILD).success();

    workspace.edit("App/Program.cs", "hello", "changed");
    let mut doomed = workspace.command(dotnet());
    doomed.env("MSBUILDENABLEALLPROPERTYFUNCTIONS", "1").args(BUILD).arg("-p:Die=true");
    doomed.run().exits_with(9);
    workspace.dotnet(&PUBLISH).exits_with(1).says("error WEFT8005");
    workspace.dotnet(&BUILD).success();
    workspace.run_app("App").prints("changed", CALLS);

    // What is left by a kill between replacing the assembly and replacing its PDB.
    let symbols = "App/obj/Debug/net10.0/App.pdb";
    let finished = read(workspace.path(symbols));
    fs::remove_file(workspace.path("App/obj/Debug/net10.0/App.dll.weft.stamp")).unwrap();
    workspace.write(symbols, "stale");
    workspace.dotnet(&PUBLISH).exits_with(1).says("error WEFT8005");
    workspace.dotnet(&BUILD).success();
    workspace.run_app("App").prints("changed", CALLS);
    assert!(read(workspace.path(symbols)) == finished);
}

#[test]
fn a_file_that_cannot_be_written_is_named() {
    require!(Dotnet, Feed);
    let workspace = Workspace::with_app("");
    // Unlike permissions, a folder in its place also stops root.
    fs::create_dir_all(workspace.path("App/obj/Debug/net10.0/App.dll.weft.settings")).unwrap();
    workspace.dotnet(&BUILD).exits_with(1).says("error WEFT8006").says("App.dll.weft.settings");
}
