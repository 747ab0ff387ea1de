//! What leaves the machine: published folders, single files and packages.

use weft_e2e::{copy_folder, files_under, read, require, write};

use crate::workspace::{CALLS, SINGLE_FILE, TRACE, Traced, VERSION, Workspace};

#[test]
fn a_published_program_is_enhanced() {
    require!(Dotnet, Feed);
    let workspace = Workspace::with_app("");
    workspace.dotnet(&["publish", "App", TRACE, "-o", "folder"]).success();
    workspace.run("folder/App.dll").prints("hello", CALLS);
    let names = files_under(&workspace.path("folder"));
    let of_weft = names.iter().filter_map(|file| file.file_name());
    let of_weft: Vec<_> = of_weft.filter(|name| name.to_lowercase().contains("weft")).collect();
    assert_eq!(of_weft, ["Weft.Runtime.dll"]);

    // A later job of a pipeline gets the files with new times, and does not repeat the properties.
    for file in files_under(&workspace.path("App")) {
        write(&file, read(&file));
    }
    workspace.dotnet(&["publish", "App", "--no-build", "-o", "later"]).success();
    workspace.run("later/App.dll").prints("hello", CALLS);

    let publish = ["publish", "App", TRACE, "-o", "single"];
    workspace.dotnet(&[publish.as_slice(), &SINGLE_FILE].concat()).success();
    assert!(!workspace.path("single/App.dll").exists());
    workspace.run_single_file("single/App").prints("hello", CALLS);
}

#[test]
fn a_symbol_package_matches_the_enhanced_assembly() {
    require!(Dotnet, Feed);
    let workspace = Workspace::with_app(
        "<IncludeSymbols>true</IncludeSymbols><SymbolPackageFormat>snupkg</SymbolPackageFormat>",
    );
    // The runtime finds a line only in a PDB whose id is the one that the assembly names.
    let position = "new System.Diagnostics.StackFrame(true).GetFileLineNumber().ToString()";
    workspace.edit("App/Program.cs", "\"hello\"", position);
    workspace.unpack_after_pack("App");
    workspace.dotnet(&["pack", "App", TRACE, "-o", "feed"]).success();
    workspace.run("unpacked/lib/net10.0/App.dll").prints("7", CALLS);
    assert!(workspace.text("unpacked/App.nuspec").contains(VERSION));
}

#[test]
fn trace_attributes_need_no_dll_of_weft_at_run_time() {
    require!(Dotnet, Feed);
    let workspace = Workspace::with_app("");
    workspace.write(
        "App/Program.cs",
        r#"using System;
using System.Diagnostics;
using Weft;

[Trace(TraceSink.Console)]
static class Program
{
    static void Main()
    {
        Trace.Listeners.Add(new ConsoleTraceListener());
        Reflect();
        ToDebug();
    }

    [NoTrace]
    static void Reflect()
    {
        typeof(Program).GetCustomAttributes(true);
        foreach (var method in typeof(Program).GetMethods((System.Reflection.BindingFlags)(-1)))
            method.GetCustomAttributes(true);
    }

    [Trace]
    static void ToDebug() { }
}
"#,
    );
    workspace.build(&["App"]);
    copy_folder(&workspace.path("App/bin/Debug/net10.0"), &workspace.path("alone"));
    std::fs::remove_file(workspace.path("alone/Weft.Runtime.dll")).unwrap();
    let ran = workspace.run("alone/App.dll");
    assert_eq!((ran.stdout.trim(), ran.stderr.trim()), ("Program.ToDebug", "Program.Main"));
}
