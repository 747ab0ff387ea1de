//! Whatever compilers emit comes through.

use weft_e2e::{
    Assembly, Case, Change, Compile, Framework, Kind, Tool, assert_same_lines, forge, judge,
    judge_all, newest_version_in, read, require, write,
};

const CLASSIC_TREE: &str =
    "Classic.Main\n  Classic.Below\n  Classic.Below\n  Classic.Below\n  Classic.Below\n";

/// Rewrites and traces each input, has the judge pass them all, and returns the traced ones.
fn traced<const N: usize>(inputs: [&Assembly; N]) -> [Assembly; N] {
    let enhanced = |flag| inputs.map(|before| before.enhanced(&[flag, "--public-sign"]));
    let (rewritten, traced) = (enhanced("--rewrite"), enhanced("--trace=console"));
    let pairs = [(&rewritten, Change::None), (&traced, Change::Trace)].into_iter().flat_map(
        |(outputs, change)| {
            inputs
                .iter()
                .zip(outputs)
                .map(move |(before, after)| Case::new(&before.path(), &after.path(), change))
        },
    );
    let cases: Vec<_> = pairs.collect();
    for (case, verdict) in cases.iter().zip(judge_all(&cases)) {
        assert!(
            verdict.clean().wrapped > 0 || case.change == Change::None,
            "nothing was traced in {}",
            case.after
        );
    }
    traced
}

fn classic() -> Compile {
    Compile::fixture("formats/Classic.cs")
}

#[test]
fn every_machine_type_in_pe32_and_pe32_plus() {
    require!(Dotnet);
    let platforms = ["anycpu", "anycpu32bitpreferred", "x86", "x64", "arm", "arm64", "itanium"];
    let inputs = platforms.map(|platform| classic().flag(&format!("-platform:{platform}")).build());
    let outputs = traced(inputs.each_ref());
    let this_machine = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
    for (platform, program) in platforms.iter().zip(outputs) {
        if ["anycpu", this_machine].contains(platform) {
            assert_same_lines(CLASSIC_TREE, &program.run().success().stderr);
        }
    }
}

#[test]
fn unusual_header_settings() {
    require!(Dotnet);
    let flags =
        ["-filealign:8192", "-baseaddress:0x12340000", "-highentropyva+", "-subsystemversion:6.02"];
    let windowed =
        flags.iter().fold(classic().flag("-target:winexe"), |compile, flag| compile.flag(flag));
    for program in
        traced([&windowed.build(), &classic().flag("-debug-").flag("-deterministic-").build()])
    {
        assert_same_lines(CLASSIC_TREE, &program.run().success().stderr);
    }
}

#[test]
fn net_framework_programs_run_on_mono() {
    require!(Dotnet, Mono);
    let inputs = ["2.0", "4.0", "4.8"]
        .map(|version| classic().framework(Framework::NetFramework(version)).build());
    for program in traced(inputs.each_ref()) {
        let ran = program.run().success().says(CLASSIC_TREE);
        assert!(ran.stdout.starts_with("1\n2\n"), "{ran}");
    }
}

#[test]
fn pointer_tables_are_followed() {
    require!(Dotnet);
    let plain = Compile::fixture("formats/Pointers.cs")
        .file("room", [0; 8192])
        .flag("-resource:room")
        .build();
    let before = plain.with_bytes(&forge(&["pointer-tables", plain.path().as_str()]));
    let expected = before.run().success().stdout;
    assert_ne!(expected, plain.run().stdout, "the pointers should have moved members");

    let [after] = traced([&before]);

    let ran = after.run().success().says("  Last.FromFirst\n  First.FromLast\n");
    assert_same_lines(&expected, &ran.stdout);
}

#[test]
fn a_netmodule_and_its_assembly_share_one_trace() {
    require!(Dotnet, Mono);
    let framework = Framework::NetFramework("4.8");
    let part = "public static class Part { public static int Get() => 7; }";
    let module = Compile::source("Part.cs", part).framework(framework).kind(Kind::Module).build();
    let [module] = traced([&module]);
    let main = "static class App { static int Main() => Part.Get(); }";
    let source = Compile::source("App.cs", main).framework(framework).beside(&module);
    let [program] = traced([&source.flag("-addmodule:out/Part.netmodule").build()]);
    assert_same_lines("App.Main\n  Part.Get\n", &program.run().exits_with(7).stderr);
}

#[test]
fn a_reference_assembly_can_still_be_compiled_against() {
    require!(Dotnet);
    let source = "public class Api { public int Get() => 1; }";
    let before =
        Compile::source("Api.cs", source).library().flag("-debug-").flag("-refonly").build();
    for (flag, change) in [("--rewrite", Change::None), ("--trace", Change::Trace)] {
        let after = before.enhanced(&[flag]);
        judge(&before, &after, change).clean();
        Compile::source("User.cs", "return new Api().Get();").reference(&after).build();
    }
}

#[test]
fn resources_come_through() {
    require!(Dotnet);
    let source = r#"foreach (var name in new[] { "odd", "empty", "last" })
        Console.Write(new StreamReader(typeof(Program).Assembly.GetManifestResourceStream(name)).ReadToEnd());"#;
    let files = [("odd", "abc"), ("empty", ""), ("last", "defghijkl")];
    let embed = |compile: Compile, (name, text)| {
        compile.file(name, text).flag(&format!("-resource:{name}"))
    };
    let compile = files.into_iter().fold(Compile::source("App.cs", source), embed);
    let [after] =
        traced([&compile.file("out/linked", "text").flag("-linkresource:out/linked").build()]);
    assert_eq!(after.run().success().stdout, "abcdefghijkl");
}

#[test]
fn indexes_widen_because_of_our_edit() {
    require!(Dotnet);
    // The largest count or size at which some index still has two bytes.
    let edges = [
        ["methods", "2047"],
        ["methods", "8191"],
        ["methods", "32767"],
        ["methods", "65535"],
        ["types", "16383"],
        ["string-heap", "65530"],
        ["blob-heap", "65530"],
    ];
    for edge in edges {
        let before = Assembly::from_bytes("Forged.dll", &forge(&edge));
        let after = before.enhanced(&["--trace=console", "--include", "Program.*"]);
        let case = Case { probe: None, ..Case::new(&before.path(), &after.path(), Change::Trace) };
        assert_eq!(judge_all(&[case]).remove(0).clean().wrapped, 2);
        assert_same_lines("Program.Main\n  Program.Answer\n", &after.run().exits_with(42).stderr);
    }
}

#[test]
fn indexes_in_the_pdb_widen_too() {
    require!(Dotnet);
    let methods: String =
        (1..2047).map(|n| format!("static int M{n}() {{ var n = {n}; return n; }}\n")).collect();
    let source = format!("static class Wide {{ {methods} static int Main() => M7(); }}");
    let [after] = traced([&Compile::source("Wide.cs", source).build()]);
    assert_same_lines("Wide.Main\n  Wide.M7\n", &after.run().exits_with(7).stderr);
}

#[test]
fn ready_to_run_comes_back_as_il_with_a_note() {
    require!(Dotnet);
    let runtime =
        newest_version_in(&Tool::Dotnet.folder().join("shared/Microsoft.AspNetCore.App"), 10)
            .unwrap();
    let name = "Microsoft.Extensions.Primitives.dll";
    let before = Assembly::from_bytes(name, &read(runtime.join(name)));
    before.copy().enhance(&["--rewrite", "--public-sign"]).success().says("ReadyToRun");
    let [after] = traced([&before]);

    let source = r#"Console.Write(new Microsoft.Extensions.Primitives.StringSegment(" weft ").Trim().Value);"#;
    let program = Compile::source("App.cs", source).reference(&before).build();
    write(program.folder().join(name), after.bytes());
    let ran = program.run().success().says("Microsoft.Extensions.Primitives.StringSegment.Trim\n");
    assert_eq!(ran.stdout, "weft");
}
