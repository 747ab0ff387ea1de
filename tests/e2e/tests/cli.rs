//! The command line: refusals, exit statuses, where files go, and what is found without flags.

use std::fs::{self, File};

use serde_json::{Value, json};
use weft_e2e::{
    Assembly, Compile, Framework, Run, Scratch, Tool, files_under, read, require, weft, write,
};

const HELLO: &str = r#"class Hello { static void Main() { System.Console.WriteLine("hello"); } }"#;

fn hello() -> Assembly {
    Compile::source("Hello.cs", HELLO).build()
}

fn codes(json: &str, severity: &str) -> Vec<String> {
    let report: Value = serde_json::from_str(json).unwrap();
    let all = report["diagnostics"].as_array().unwrap().iter();
    let code = |entry: &Value| entry["code"].as_str().unwrap().to_owned();
    all.filter(|entry| entry["severity"] == severity).map(code).collect()
}

#[test]
fn bad_input_gets_one_error_that_names_the_file_and_the_cause() {
    require!(Dotnet);
    let good = hello().bytes();
    let mut native = good.clone();
    let cli_header_entry = 0x80 + 24 + 96 + 14 * 8;
    native[cli_header_entry..][..8].fill(0);
    let folder = Scratch::new();
    write(folder.join("empty.dll"), "");
    write(folder.join("text.dll"), "version https://git-lfs.example/spec/v1\n");
    write(folder.join("native.dll"), native);
    write(folder.join("head.dll"), &good[..200]);
    write(folder.join("half.dll"), &good[..good.len() / 2]);
    File::create(folder.join("huge.dll")).unwrap().set_len((1 << 30) + 1).unwrap();
    let before = files_under(&folder);

    for (name, code, cause) in [
        ("missing.dll", "WEFT0010", "does not exist"),
        ("empty.dll", "WEFT0011", "empty"),
        ("text.dll", "WEFT0011", "PE header"),
        ("native.dll", "WEFT0011", "native"),
        ("head.dll", "WEFT0012", "200 bytes"),
        ("half.dll", "WEFT0012", "ends after"),
        ("huge.dll", "WEFT0015", "limit"),
    ] {
        for command in [&["enhance", "--trace", "-o", "out.dll"][..], &["verify"], &["inspect"]] {
            let ran = weft().args(command).arg(name).current_dir(&*folder).run().exits_with(1);
            assert!(ran.stderr.starts_with(&format!("{name}: error {code}: ")), "{ran}");
            assert!(ran.stderr.lines().count() == 1 && ran.stderr.contains(cause), "{ran}");
        }
    }
    assert_eq!(files_under(&folder), before);
}

#[test]
fn wrong_usage_exits_with_2_and_says_what_is_valid() {
    for (arguments, hint) in [
        (&["enhance"][..], "<ASSEMBLY>"),
        (&["enhance", "a.dll", "--trace=consol"], "debug, console"),
        (&["enhance", "a.dll", "--verify", "some"], "changed, all, off"),
        (&["enhance", "a.dll", "--delay-sign", "--public-sign"], "cannot be used with"),
        (&["enhance", "--request", "a.json", "--rewrite"], "cannot be used with"),
        (&["enhance", "a.dll", "--trace", "console"], "--trace=console"),
        (&["enhance", "a.dll", "-o", "a.pdb"], "must name the assembly"),
        (&["sign", "a.dll"], "--key"),
    ] {
        weft().args(arguments).run().exits_with(2).says(hint);
    }
    weft().args(["completions", "bash"]).run().success().says("--keep-timestamps");
}

#[test]
fn with_nothing_to_do_the_file_is_untouched_or_copied() {
    require!(Dotnet);
    let program = hello();
    let modified = || program.path().metadata().unwrap().modified().unwrap();
    let before = modified();
    program.enhance(&["--json"]).success().says(r#""written": false"#);
    assert_eq!(modified(), before);

    let copy = program.folder().join("new/folder/Hello.dll");
    program.enhance(&["-o", copy.as_str()]).success();
    assert!(read(&copy) == program.bytes());
    assert!(read(copy.with_extension("pdb")) == read(program.pdb_path()));
}

#[test]
fn the_same_input_gives_the_same_bytes_and_a_second_run_changes_nothing() {
    require!(Dotnet);
    let original = hello();
    let traced = original.enhanced(&["--trace=console"]);
    let again = original.enhanced(&["--trace= Console ", "--verify", "ALL"]);
    assert!(traced.bytes() != original.bytes() && traced.bytes() == again.bytes());
    assert!(read(traced.pdb_path()) == read(again.pdb_path()));

    again.enhance(&["--trace=console"]).success().says("info WEFT3001");
    assert!(again.bytes() == traced.bytes());
    weft().arg("inspect").arg(again.path()).run().success().says("trace").says("Version=v10.0");
}

#[test]
fn another_output_name_gets_its_own_pdb_and_spares_the_inputs() {
    require!(Dotnet);
    let program = hello();
    let before = (program.bytes(), read(program.pdb_path()));
    for (output, pdb) in [("Traced.dll", "Traced.pdb"), ("Hello.traced", "Hello.traced.pdb")] {
        let output = program.folder().join(output);
        program.enhance(&["--trace", "-o", output.as_str()]).success();
        weft().arg("inspect").arg(output).run().success().says(pdb);
    }
    assert!((program.bytes(), read(program.pdb_path())) == before);
}

#[test]
fn a_missing_pdb_is_fine_and_a_foreign_one_is_left_alone() {
    require!(Dotnet);
    let program = hello();
    let foreign = read(Compile::source("Hello.cs", HELLO).release().build().pdb_path());
    write(program.pdb_path(), &foreign);
    let ran = program.enhance(&["--trace", "--json"]).success();
    assert_eq!(codes(&ran.stdout, "warning"), ["WEFT1101"]);
    assert!(read(program.pdb_path()) == foreign);

    let program = hello();
    let pdb = read(program.pdb_path());
    write(program.pdb_path(), &pdb[..pdb.len() / 2]);
    program.enhance(&["--trace"]).exits_with(1).says("Hello.pdb: error WEFT1103");
    fs::remove_file(program.pdb_path()).unwrap();
    assert_eq!(program.enhance(&["--trace"]).success().stderr, "");
    assert_eq!(program.run().success().stdout, "hello\n");
}

#[test]
fn a_windows_pdb_stops_only_a_run_that_would_write() {
    require!(Dotnet);
    let portable = hello();
    let mut bytes = portable.bytes();
    // Only the version of the CodeView entry tells the two kinds apart.
    let entry = bytes.windows(8).position(|it| it == b"\x00\x01MP\x02\0\0\0").unwrap();
    bytes[entry..][..4].fill(0);
    let program = portable.with_bytes(&bytes);
    write(program.pdb_path(), b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0");

    assert_eq!(program.enhance(&[]).success().stderr, "");
    program.enhance(&["--trace"]).exits_with(1).says("WEFT1102").says("<DebugType>portable");
    assert!(program.bytes() == bytes);
}

#[test]
fn each_framework_is_found_without_flags() {
    require!(Dotnet, Mono);
    let frameworks = ["2.0", "4.8"].map(Framework::NetFramework);
    for framework in frameworks.into_iter().chain([Framework::NetStandard20, Framework::Net10]) {
        let library = Compile::source("Hello.cs", HELLO).framework(framework).library().build();
        assert_eq!(library.enhance(&["--trace=console"]).success().stderr, "", "{framework:?}");
        let ran = weft().arg("verify").arg(library.path()).run().success();
        assert_eq!(ran.stderr, "", "{framework:?}");
    }
}

#[test]
fn a_newer_framework_stands_in_without_leaking_its_version() {
    require!(Dotnet, Dotnet8);
    let packs = Tool::Dotnet8.folder().join("packs/Microsoft.NETCore.App.Ref");
    let references = weft_e2e::newest_version_in(&packs, 8).unwrap().join("ref/net8.0");
    // It has methods, and refers to neither System.Console nor System.Threading.
    let input = references.join("System.Numerics.Vectors.dll");
    let (home, out) = (Scratch::new(), Scratch::new());
    write(home.join("Vectors.dll"), read(input));
    let trace = |name: &str, flags: &[&str]| {
        let output = out.join(name).join("Vectors.dll");
        let mut command = weft();
        command.env("HOME", &*home).env_remove("NUGET_PACKAGES").env("PATH", "");
        command.arg("enhance").arg(home.join("Vectors.dll")).arg("-o").arg(&output);
        command.args(["--trace=console", "--public-sign"]).args(flags).run().success();
        read(output)
    };
    assert!(trace("found", &[]) == trace("exact", &["-r", references.as_str()]));
}

#[test]
fn a_stored_request_runs_as_editors_save_it() {
    require!(Dotnet);
    let program = hello();
    let expected = program.enhanced(&["--trace=console"]).bytes();
    let mut request = json!({
        "version": 1, "baseDirectory": program.folder(), "input": "Hello.dll", "output": " ",
        "trace": { "sink": "console", "include": [""] }, "signing": { "keyFile": "" },
        "explicitReferencesOnly": true,
    });
    let path = program.folder().join("request.json");
    let run = |request: &Value| {
        write(&path, format!("\u{FEFF}{request:#}\n").replace('\n', "\r\n"));
        weft().args(["enhance", "--request", path.as_str()]).run()
    };

    run(&request).exits_with(1);
    request["references"] = json!(Framework::Net10.references());
    run(&request).success();
    assert!(program.bytes() == expected);
}

#[test]
fn verify_searches_folders_and_goes_on_past_a_bad_file() {
    require!(Dotnet);
    let (good, folder) = (hello().bytes(), Scratch::new());
    let verify = || weft().args(["verify", "--json", folder.as_str()]).run();
    assert_eq!(codes(&verify().exits_with(1).stdout, "error"), ["WEFT0016"]);

    write(folder.join("a/One.DLL"), &good);
    write(folder.join("b/c/Two.exe"), &good);
    write(folder.join("native.dll"), "\x7fELF");
    verify().success().says("2 assemblies");
    write(folder.join("a/Cut.dll"), &good[..1000]);
    assert_eq!(codes(&verify().exits_with(1).says("Cut.dll").stdout, "error"), ["WEFT0012"]);
}

#[test]
fn what_a_rewrite_cannot_keep_is_reported() {
    require!(Dotnet);
    let original = hello();
    let mut bytes = original.bytes();
    let security_entry = 0x80 + 24 + 96 + 4 * 8;
    let certificates = [bytes.len() as u32, 16].map(u32::to_le_bytes).concat();
    bytes[security_entry..][..8].copy_from_slice(&certificates);
    bytes.extend(b"\x10\0\0\0\0\x02\x02\0pkcs7...");
    let certified = original.with_bytes(&bytes);
    certified.enhance(&["--rewrite"]).success().says("warning WEFT1010");
    assert!(certified.bytes() == original.enhanced(&["--rewrite"]).bytes());

    let runtimes = Tool::Dotnet.folder().join("shared/Microsoft.NETCore.App");
    let ready_to_run = weft_e2e::newest_version_in(&runtimes, 10).unwrap().join("System.Linq.dll");
    let compiled = original.with_bytes(&read(ready_to_run));
    let rewrite = || compiled.enhance(&["--rewrite", "--public-sign", "--json"]).success().stdout;
    assert!(rewrite().contains("WEFT0031"));
    assert!(!rewrite().contains("WEFT0031"));
}

#[test]
fn a_stray_old_copy_beside_the_input_loses_to_the_framework() {
    require!(Dotnet);
    let program = hello();
    let expected = program.enhanced(&["--trace=console"]).bytes();
    let stray = Compile::source("Stray.cs", "").named("System.Console").library().build();
    write(program.folder().join("System.Console.dll"), stray.bytes());
    write(program.folder().join("System.Threading.dll"), "\x7fELF");
    assert_eq!(
        program
            .enhance(&["--trace=console", "-r", "nowhere"])
            .success()
            .says("WEFT0040")
            .stderr
            .lines()
            .count(),
        1
    );
    assert!(program.bytes() == expected);
}
