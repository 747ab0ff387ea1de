//! Obfuscated programs behave the same, give no private name away, and their stack traces can be restored.

use std::fs::File;

use weft_e2e::corpus::{self, Outcome, Pass};
use weft_e2e::{
    Assembly, Change, Compile, Configuration, Framework, Language, Ran, Roslyn, Run, Scratch,
    assert_same_lines, fixture_text, judge, read, repository, require, weft, weft_runtime, write,
};

fn map_of(assembly: &Assembly) -> camino::Utf8PathBuf {
    assembly.path().with_extension("weft-map.json")
}

fn deobfuscate(map: &camino::Utf8Path, text: &str) -> Ran {
    let scratch = Scratch::new();
    write(scratch.join("trace.txt"), text);
    weft()
        .arg("deobfuscate")
        .arg("--map")
        .arg(map)
        .stdin(File::open(scratch.join("trace.txt")).unwrap())
        .run()
}

fn contains(bytes: &[u8], text: &str) -> bool {
    let wide: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    [text.as_bytes(), &wide]
        .iter()
        .any(|needle| bytes.windows(needle.len()).any(|it| it.eq_ignore_ascii_case(needle)))
}

/// What the map says about a name that stayed.
#[track_caller]
fn cause_of(assembly: &Assembly, name: &str) -> serde_json::Value {
    let map: serde_json::Value = serde_json::from_slice(&read(map_of(assembly))).unwrap();
    let found = map["causes"].as_array().unwrap().iter().find(|it| it["name"] == name);
    found.unwrap_or_else(|| panic!("no {name} in {:#}", map["causes"])).clone()
}

/// The numbers of the lines that have the text.
fn lines_with(fixture: &str, text: &str) -> Vec<usize> {
    let source = fixture_text(fixture);
    (1..).zip(source.lines()).filter(|(_, line)| line.contains(text)).map(|(it, _)| it).collect()
}

fn secrets(configuration: Configuration) -> Compile {
    Compile::fixture("obfuscation/Secrets.cs").named("App").configuration(configuration)
}

#[test]
fn no_private_name_stays_and_a_stack_trace_is_restored_exactly() {
    require!(Dotnet);
    for configuration in [Configuration::Debug, Configuration::Release] {
        let before = secrets(configuration).build();
        let after = before.enhanced(&["--obfuscate"]);
        assert!(contains(&before.bytes(), "secret") && !contains(&after.bytes(), "secret"));
        assert_eq!(after.bytes(), before.enhanced(&["--obfuscate"]).bytes());
        judge(&before, &after, Change::Any).clean();

        let expected = before
            .run()
            .success()
            .says("SecretFail[TSecretCause](TSecretCause secretCause")
            .says("Secrets.cs:line")
            .stdout;
        let printed = after.run().success().stdout;
        assert!(!printed.replace("Secrets.cs", "").contains("Secret"), "{printed}");
        assert_same_lines(&expected, &deobfuscate(&map_of(&after), &printed).success().stdout);
    }
}

#[test]
fn what_is_found_by_name_keeps_it() {
    require!(Dotnet);
    let before = Compile::fixture("obfuscation/ByName.cs")
        .file("Note.txt", "a note")
        .file("Main.xaml", "<Window Caption='Hello' />")
        .flag("-resource:Note.txt,ByName.Note.txt")
        .flag("-resource:Note.txt,ByName.Messages.resources")
        .flag("-resource:Main.xaml")
        .build();
    let after = before.enhanced(&["--obfuscate"]);
    assert_same_lines(&before.run().success().stdout, &after.run().success().stdout);
    assert!(!contains(&after.bytes(), "secret"));

    let map: serde_json::Value = serde_json::from_slice(&read(map_of(&after))).unwrap();
    for (reason, name) in [
        ("an enum member", "ByName.Colour::Teal"),
        ("serialised or bound by name", "ByName.Line::Quantity"),
        ("named by a string", "ByName.Reflected::Greet"),
        ("the target of an UnsafeAccessor", "ByName.Reflected::Reached"),
        ("bound to native code", "ByName.Program::abs"),
        ("named by a resource", "ByName.Window::Caption"),
        ("excluded by ObfuscationAttribute", "ByName.Spared::Member"),
        ("overrides or implements a name that stays", "ByName.Closer::Dispose"),
    ] {
        assert!(
            map["kept"][reason].as_array().unwrap().contains(&name.into()),
            "{name}: {:#}",
            map["kept"]
        );
    }
}

#[test]
fn what_reaches_a_reader_of_names_indirectly_keeps_them() {
    require!(Dotnet);
    let library = r#"namespace Acme;
        public static class Bus {
            public static string Send(object value) => System.Text.Json.JsonSerializer.Serialize(value);
            public static string Publish<T>(T value) => Send(value);
        }
        public static class Shelf<T> { public static string Names() => typeof(T).GetProperties()[0].Name; }"#;
    let before = Compile::fixture("obfuscation/Indirect.cs")
        .reference(&Compile::source("Acme.cs", library).library().build())
        .file("Note.txt", "a note")
        .flag("-resource:Note.txt,Indirect.Note.txt")
        .build();
    let after = before.enhanced(&["--obfuscate"]);
    let expected = before.run().success().says("Sent Sixteenth").stdout;
    assert_same_lines(&expected, &after.run().success().stdout);
    assert!(!contains(&after.bytes(), "secret"));
}

#[test]
fn values_are_followed_to_their_readers_and_no_further() {
    require!(Dotnet);
    const FLOWS: &str = "obfuscation/Flows.cs";
    for (configuration, flag) in
        [(Configuration::Debug, "--obfuscate"), (Configuration::Release, "--obfuscate=all")]
    {
        let source = Compile::fixture(FLOWS).reference(&weft_runtime(Framework::Net10));
        let after = source.configuration(configuration).build();
        let expected = after.enhanced(&[]).run().success().says("ThrownException").stdout;
        assert_eq!(after.enhance(&[flag]).success().stderr, "");
        assert_same_lines(&expected, &after.run().success().stdout);
        assert!(!contains(&after.bytes(), "secret"));
        assert_eq!(contains(&after.bytes(), "IKeeper"), flag == "--obfuscate");

        for (name, by, line) in [
            (
                "InAlias::A1",
                "the call of System.Text.Json.JsonSerializer.Serialize in Flows.Program.Json",
                "string Json(",
            ),
            (
                "NamedByArgument",
                "the call of System.Reflection.MemberInfo.get_Name in Flows.Program.SecretName",
                "string SecretName",
            ),
            ("Program::Reflected", "a string in Flows.Program.Main", "GetMethod(\"Reflected"),
            (
                "Watcher::OnNext",
                "the attribute System.Reflection.ObfuscationAttribute on Flows.Watcher.OnNext",
                "void OnNext",
            ),
            ("Watcher::OnError", "System.IObserver as a supertype of Flows.Watcher", "void OnNext"),
        ] {
            let cause = cause_of(&after, &format!("Flows.{name}"));
            assert_eq!(
                (cause["by"].as_str(), cause["file"].as_str()),
                (Some(by), Some("/src/Flows.cs"))
            );
            assert_eq!(cause["line"], lines_with(FLOWS, line)[0], "{cause}");
        }
    }
}

#[test]
fn each_place_where_the_analysis_stops_is_a_warning_at_its_line() {
    require!(Dotnet);
    let library = "namespace Acme; public static class Scanner { public static void Scan(System.Reflection.Assembly all) { } }";
    let library = Compile::source("Acme.cs", library).library().build();
    let program = Compile::fixture("obfuscation/Blind.cs").reference(&library).build();
    let ran = program.enhance(&["--obfuscate"]).success().says("get_Name in Program.Main reads");
    let warnings = ran.stderr.lines().filter(|it| it.contains("warning WEFT7007"));
    let mut lines: Vec<usize> =
        warnings.map(|it| it.split(['(', ',']).nth(1).unwrap().parse().unwrap()).collect();
    lines.sort();
    assert_eq!(lines, lines_with("obfuscation/Blind.cs", "// warns"), "{ran}");
}

#[test]
fn an_attribute_forces_a_rename_or_is_told_why_not() {
    require!(Dotnet);
    let program = Compile::fixture("obfuscation/Forced.cs").build();
    let ran = program.enhance(&["--obfuscate"]).success();
    assert_eq!(ran.stderr.matches("warning").count(), 1, "{ran}");
    ran.says("Forced.cs(12,").says("WEFT7008: Partly.ToString keeps its name");
    assert!(!contains(&program.bytes(), "secret"));
    program.run().success().says(r#"{"Stays":0,"_z"#);
}

#[test]
fn a_library_keeps_what_its_callers_can_read_and_documents_only_what_stays() {
    require!(Dotnet);
    let source = Compile::fixture("obfuscation/Documented.cs").library();
    let library = source.flag("-doc:out/Documented.xml").flag("-nowarn:1591").build();
    let (path, elsewhere) = (library.path().with_extension("xml"), Scratch::new());
    let count = |path: &camino::Utf8Path, word| {
        String::from_utf8(read(path)).unwrap().matches(word).count()
    };
    library.enhance(&["--obfuscate", "-o", elsewhere.join("Documented.dll").as_str()]).success();
    let written = elsewhere.join("Documented.xml");
    assert_eq!(
        (count(&path, "goes"), count(&written, "goes"), count(&written, "stays")),
        (6, 0, 6)
    );
    assert!(!contains(&read(&written), "secret"));

    write(&path, "<doc><members></doc>");
    library
        .copy()
        .enhance(&["--obfuscate=all"])
        .success()
        .says("warning WEFT7009")
        .says("warning WEFT7010");
    library.enhance(&["--obfuscate"]).success();
    assert!(!contains(&library.bytes(), "secret"));
    for name in ["Shop.SecretTicket::Serial", "Shop.SecretStub::Seat"] {
        assert_eq!(
            cause_of(&library, name)["reason"],
            "can reach other assemblies through the public API"
        );
    }
}

#[test]
fn a_descriptor_of_the_trimmer_names_things() {
    require!(Dotnet);
    let source = "namespace Zoo { class Whole { int Member() => 1; } class Part { void Listed(Taken it) { } void Secret() { } }
        class Taken; class SecretOther; } namespace Farm { class Matched { int field; } }";
    let library = Compile::source("Zoo.cs", source).library().build();
    let descriptor = library.folder().join("roots.xml");
    write(
        &descriptor,
        "\u{FEFF}<linker><assembly fullname='Zoo'>\r\n<type fullname='Zoo.Whole' preserve='all' /><type fullname='Farm.M*' />\r\n\
         <type fullname='Zoo.Part'><method signature='System.Void Listed(Zoo.Taken)' /></type></assembly></linker>",
    );
    library
        .request(
            serde_json::json!({ "obfuscation": { "enabled": true, "descriptors": [descriptor] } }),
        )
        .success();
    assert!(!contains(&library.bytes(), "secret"));
    for (name, line) in [
        ("Zoo.Whole::Member", 2),
        ("Farm.Matched::field", 2),
        ("Zoo.Part::Listed", 3),
        ("Zoo.Taken", 3),
    ] {
        assert_eq!(cause_of(&library, name)["line"], line);
    }
}

#[test]
fn every_language_prints_the_same() {
    require!(Dotnet, Mono);
    for language in Language::ALL {
        for configuration in [Configuration::Debug, Configuration::Release] {
            let before = language.tour(configuration).build();
            let expected = before.run().success().says("done: 0").stdout;
            for flags in [&["--obfuscate"][..], &["--obfuscate", "--trace"]] {
                let after = before.enhanced(flags);
                // The tours print the names in their stack frames.
                let printed =
                    deobfuscate(&map_of(&after), &after.run().success().stdout).success().stdout;
                assert_same_lines(&expected, &printed);
            }
        }
    }
}

#[test]
fn the_trace_prints_real_names_and_the_report_counts_them() {
    require!(Dotnet);
    let before = secrets(Configuration::Debug).build();
    let after = before.copy();
    let report = after.enhance(&["--obfuscate", "--trace=console"]).success();
    assert!(
        report.stdout.contains("still in string literals") && !report.stdout.contains("(0 still"),
        "{report}"
    );
    assert_same_lines(&before.enhanced(&["--trace=console"]).run().stderr, &after.run().stderr);
    assert!(!after.bytes().windows(6).any(|it| it == b"Secret"));
    after.enhance(&["--obfuscate"]).success().says("already been applied");
}

#[test]
fn friends_keep_internals_until_they_are_declared_absent() {
    require!(Dotnet);
    let source = r#"[assembly: System.Runtime.CompilerServices.InternalsVisibleTo("Friend")]
        class Inner { internal static int Shared() => SecretOwn(); static int SecretOwn() => 42; }"#;
    let library = Compile::source("Library.cs", source).library().build();
    let friend = Compile::source("Friend.cs", "Console.WriteLine(Inner.Shared());")
        .reference(&library)
        .build();
    let in_place = friend.folder().join("Library.dll");
    weft().arg("enhance").arg(&in_place).arg("--obfuscate").run().success().says("WEFT7003");
    assert_eq!(friend.run().success().stdout, "42\n");
    assert!(!contains(&read(&in_place), "SecretOwn"));
    let alone = library.enhanced(&["--obfuscate", "--ignore-friends"]);
    assert!(!contains(&alone.bytes(), "Shared"));

    // The two builds rename different things, so neither's map may fit the other's names.
    let other = read(in_place.with_extension("weft-map.json"));
    let other: serde_json::Value = serde_json::from_slice(&other).unwrap();
    let name = format!("{}\n", other["names"].as_object().unwrap().keys().next().unwrap());
    assert_eq!(deobfuscate(&map_of(&alone), &name).stdout, name);
}

#[test]
fn symbols_that_would_give_the_names_away_are_a_warning() {
    require!(Dotnet);
    for (flag, cause) in [("-debug:embedded", "embeds its PDB"), ("-embed", "embeds source files")]
    {
        secrets(Configuration::Debug)
            .flag(flag)
            .build()
            .enhance(&["--obfuscate"])
            .success()
            .says("warning WEFT7002")
            .says(cause);
    }
}

#[test]
fn data_for_the_fsharp_compiler_is_a_warning() {
    require!(Dotnet);
    let library = Compile::source(
        "Vault.fs",
        "module Vault\nlet private hidden x = x + 1\nlet shown x = hidden x",
    )
    .library();
    library.clone().build().enhance(&["--obfuscate"]).success().says("warning WEFT7006");
    let without = library.flag("--nointerfacedata").flag("--nooptimizationdata").build();
    assert!(!without.enhance(&["--obfuscate"]).success().stderr.contains("WEFT7006"));
}

#[test]
fn a_map_is_read_as_saved_and_a_wrong_one_is_named() {
    let scratch = Scratch::new();
    let map = scratch.join("map.json");
    write(&map, "\u{FEFF}{\r\n\"version\": 1,\r\n\"names\": {\"_z000001\": \"Größe\"}}\r\n");
    let restored = deobfuscate(&map, "bei _z000001`1._z000002()\n").success().says("WEFT7005");
    assert_eq!(restored.stdout, "bei Größe`1._z000002()\n");
    assert_eq!(deobfuscate(&map, "找不到_z000001类型\n").success().stdout, "找不到Größe类型\n");
    for (text, cause) in [
        ("{\"version\": 2}", "has version 2"),
        ("{\"version\": 1}", "no \"names\""),
        ("[", "not a rename map"),
    ] {
        write(&map, text);
        deobfuscate(&map, "").exits_with(1).says("WEFT7004").says(cause);
    }
}

#[test]
fn obfuscated_roslyn_compiles_the_same_bytes() {
    require!(Dotnet);
    let roslyn = Roslyn::copy_from_sdk();
    let expected = roslyn.compile().bytes;
    let [_, compiler] = roslyn.libraries();
    let flags = ["--obfuscate", "--ignore-friends", "--public-sign"];
    print!("{}", weft().arg("enhance").arg(&compiler).args(flags).run().success().stdout);
    assert!(!contains(&read(&compiler), "CheckMemberNameConflicts"));
    assert!(roslyn.compile().bytes == expected);
}

#[test]
fn the_sample_verifies_and_passes_the_jit() {
    require!(Dotnet, Mono);
    let sample = corpus::sample();
    let outcomes = Pass { flags: &["--obfuscate"], change: Change::Rename, jit: true }.run(&sample);
    let mut compiled = 0;
    for (file, outcome) in sample.iter().zip(outcomes) {
        match outcome {
            Outcome::Judged(verdict) if verdict.faults.is_empty() => compiled += verdict.compiled,
            failure => panic!("{file}: {failure:#?}"),
        }
    }
    assert!(compiled > 30_000, "{compiled}");
}

/// Version 0.1.0 obfuscated `obfuscation/Secrets.cs` and wrote the map. The traces are what the program printed
/// with and without that.
#[test]
fn a_map_of_the_first_release_opens_whole() {
    let released = |name: &str| fixture_text(&format!("released/obfuscation/{name}"));
    let map = repository().join("tests/fixtures/released/obfuscation/App.weft-map.json");
    let restored = deobfuscate(&map, &released("obfuscated.txt")).success();
    assert_eq!(restored.stderr, "");
    assert_same_lines(&released("original.txt"), &restored.stdout);

    let parsed: serde_json::Value = serde_json::from_str(&released("App.weft-map.json")).unwrap();
    let names = parsed["names"].as_object().unwrap();
    assert!(names.len() > 30);
    let new: String = names.keys().map(|name| format!("{name}\n")).collect();
    let old: String = names.values().map(|name| format!("{}\n", name.as_str().unwrap())).collect();
    assert_same_lines(&old, &deobfuscate(&map, &new).success().stdout);
}
