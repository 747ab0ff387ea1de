//! The real trimmer finds nothing to warn of in what Weft injects or ships, and the trimmed program works.
//!
//! A run of it takes long, so one program uses every enhancer.

use std::fs;

use camino::Utf8PathBuf;
use weft_e2e::{
    Assembly, Compile, Framework, Run, Scratch, Tool, assert_same_lines, dotnet7, files_under,
    fixture_text, newest_version_in, read, require, weft_persistence, weft_runtime, write,
};

const ADD_INS: [&str; 4] = ["ConfigureAwait", "MethodTimer", "NullGuard", "PropertyChanged"];

const DESCRIPTOR: &str =
    r#"<linker><assembly fullname="App"><type fullname="Described" /></assembly></linker>"#;

const PATCH: &str =
    r#".class Work { .method public static string Patched() { ldstr "patched" ret } }"#;

/// What `PublishTrimmed` turns off.
const FEATURES: [&str; 8] = [
    "System.Diagnostics.Debugger.IsSupported",
    "System.Diagnostics.Tracing.EventSource.IsSupported",
    "System.Resources.ResourceManager.AllowCustomResourceTypes",
    "System.Runtime.InteropServices.BuiltInComInterop.IsSupported",
    "System.Runtime.InteropServices.EnableConsumingManagedCodeFromNativeHosting",
    "System.Runtime.InteropServices.EnableCppCLIHostActivation",
    "System.Runtime.Serialization.EnableUnsafeBinaryFormatterSerialization",
    "System.StartupHookProvider.IsSupported",
];

fn enhanced(flags: &[&str]) -> Assembly {
    let mut program = Compile::fixture("trimming/Program.cs")
        .named("App")
        .framework(Framework::Net7)
        .release()
        .reference(&weft_runtime(Framework::NetStandard20))
        .reference(&weft_persistence())
        .file("out/Mono.Data.Sqlite.dll", read(Tool::Sqlite.folder().join("Mono.Data.Sqlite.dll")))
        .flag("-r:out/Mono.Data.Sqlite.dll")
        .file("ILLink.Descriptors.xml", DESCRIPTOR)
        .flag("-resource:ILLink.Descriptors.xml");
    for name in ADD_INS {
        let attributes = Compile::path(format!("msbuild/Weft.{name}").as_str().into()).library();
        program = program.reference(
            &attributes.framework(Framework::NetStandard20).flag("-nullable:enable").build(),
        );
    }
    let app = program.build();
    let patch = app.folder().join("patch.il");
    write(&patch, PATCH);
    let enable = ADD_INS.map(|name| format!("--enable={name}"));
    let framework = Framework::Net7.references().swap_remove(0);
    let mut all = vec!["--patch", patch.as_str(), "-r", framework.parent().unwrap().as_str()];
    all.extend(enable.iter().map(String::as_str).chain(flags.iter().copied()));
    app.enhance(&all).success();
    app
}

fn in_sdk_7(folder: &str) -> Utf8PathBuf {
    newest_version_in(&Tool::Dotnet7.folder().join(folder), 7).unwrap()
}

/// Makes a self-contained program, and runs it. `whole` names the libraries to keep, and so to check, in full.
fn trim_and_run(app: &Assembly, whole: &[&str]) {
    let (out, framework) = (Scratch::new(), in_sdk_7("shared/Microsoft.NETCore.App"));
    let (trimmed, substitutions) = (out.join("trimmed"), out.join("Substitutions.xml"));
    write(&substitutions, fixture_text("trimming/Substitutions.xml"));
    let mut trimmer = dotnet7();
    trimmer.arg(in_sdk_7("sdk").join("Sdks/Microsoft.NET.ILLink.Tasks/tools/net7.0/illink.dll"));
    trimmer.args(["-a", app.path().as_str(), "entrypoint", "-out", trimmed.as_str()]);
    trimmer.args(whole.iter().flat_map(|name| ["-a", name, "all"]));
    trimmer.args(["-d", app.folder().as_str(), "-d", framework.as_str()]);
    trimmer.args([
        "--trim-mode",
        "link",
        "--action",
        "link",
        "--singlewarn-",
        "--nowarn",
        "IL2121",
    ]);
    trimmer.args(["--skip-unresolved", "true", "--strip-security", "true"]);
    trimmer.args(["--substitutions", substitutions.as_str()]);
    trimmer.args(["--feature", "System.Globalization.Invariant", "true"]);
    trimmer.args(FEATURES.iter().flat_map(|name| ["--feature", name, "false"]));
    let log = trimmer.run().success().stdout;
    let is_foreign = |line: &&str| {
        [": System.", ": Internal.", ": Microsoft.", ": Mono."].iter().any(|it| {
            line.split_once("warning IL").is_some_and(|(_, rest)| rest[4..].starts_with(it))
        })
    };
    let warnings: Vec<_> =
        log.lines().filter(|it| it.contains("warning") && !is_foreign(it)).collect();
    assert!(warnings.is_empty(), "{}", warnings.join("\n"));

    for native in files_under(&framework).iter().filter(|it| it.extension() == Some("so")) {
        fs::copy(native, trimmed.join(native.file_name().unwrap())).unwrap();
    }
    let included =
        serde_json::json!({ "name": "Microsoft.NETCore.App", "version": framework.file_name() });
    let configuration =
        serde_json::json!({ "runtimeOptions": { "includedFrameworks": [included] } });
    write(trimmed.join("App.runtimeconfig.json"), configuration.to_string());
    let ran = dotnet7().args(["App.dll", "Described"]).current_dir(&trimmed).run().success();
    assert_same_lines(&fixture_text("trimming/Printed.txt"), &ran.stdout);
    assert!(ran.stderr.contains("Work.OnConsole"), "{ran}");
    let is_timeline =
        |file: &Utf8PathBuf| String::from_utf8_lossy(&read(file)).contains("Work.OnTimeline");
    assert!(
        files_under(&trimmed).iter().filter(|it| it.extension() == Some("json")).any(is_timeline)
    );
}

#[test]
fn no_enhancer_and_no_part_of_a_library_causes_a_warning() {
    require!(Dotnet, Dotnet7, Sqlite);
    trim_and_run(&enhanced(&[]), &["Weft.Runtime", "Weft.Persistence"]);
}

#[test]
fn a_program_works_with_all_renamed_and_all_trimmed() {
    require!(Dotnet, Dotnet7, Sqlite);
    let app = enhanced(&["--obfuscate=all"]);
    assert!(!String::from_utf8_lossy(&app.bytes()).contains("InLocalFunction"));
    trim_and_run(&app, &[]);
}
