//! Awaits leave a real synchronization context where the attributes say so, and nowhere else.

use weft_e2e::{
    Assembly, Change, Compile, Configuration, Framework, Run, assert_same_lines,
    assert_says_the_comments, fixture_text, judge, mono_tool, require, write,
};
use weft_model::Module;

const ENABLE: [&str; 2] = ["--enable", "ConfigureAwait"];
const EVERYWHERE: [&str; 4] =
    ["--enable", "ConfigureAwait", "--set", "ConfigureAwait.ContinueOnCapturedContext=false"];

fn attributes() -> Compile {
    Compile::path("msbuild/Weft.ConfigureAwait".into())
        .library()
        .framework(Framework::NetStandard20)
}

fn fixture(name: &str) -> Compile {
    Compile::fixture(&format!("configure-await/{name}"))
}

fn program(name: &str) -> Compile {
    fixture(name)
        .reference(&fixture("Context.cs").library().build())
        .reference(&attributes().build())
}

/// The program must fail its checks as the compiler left it, and pass them all without the attributes' library.
#[track_caller]
fn passes(before: &Assembly, flags: &[&str], checks: usize) -> Assembly {
    let run = |it: &Assembly| it.command().env("DOTNET_RuntimeAsync", "1").run().success().stdout;
    assert!(run(before).contains(": expected "));
    let after = before.enhanced(flags);
    let module = Module::read(after.bytes().into()).unwrap();
    assert!(module.find_assembly_ref("Weft.ConfigureAwait").is_none());
    assert_eq!(run(&after), format!("0 of {checks} failed\n"));
    after
}

#[test]
fn csharp() {
    require!(Dotnet);
    for configuration in Configuration::BOTH {
        let before = program("Awaits.cs").configuration(configuration).build();
        // An attribute wins over the setting.
        let setting = "ConfigureAwait.ContinueOnCapturedContext=true";
        let after = passes(&before, &["--enable", "ConfigureAwait", "--set", setting], 24);
        judge(&before, &after, Change::Any).clean();
        assert_eq!(after.command().arg("top").run().success().stdout, "left\n");
    }
}

#[test]
fn runtime_async() {
    require!(Dotnet);
    for configuration in Configuration::BOTH {
        let source =
            program("Awaits.cs").flag("-features:runtime-async=on").flag("-nowarn:SYSLIB5007");
        passes(
            &source.flag("-define:RUNTIME_ASYNC").configuration(configuration).build(),
            &ENABLE,
            23,
        );
    }
}

#[test]
fn visual_basic() {
    require!(Dotnet);
    for configuration in Configuration::BOTH {
        passes(&program("Basic.vb").configuration(configuration).build(), &ENABLE, 5);
    }
}

#[test]
fn fsharp() {
    require!(Dotnet);
    for configuration in Configuration::BOTH {
        let before = program("Tasks.fs").configuration(configuration).build();
        passes(&before, &ENABLE, 3);
        assert_says_the_comments(&before.enhance(&ENABLE).success(), "configure-await/Tasks.fs");
    }
}

#[test]
fn net_framework_with_both_of_its_compilers() {
    require!(Dotnet, Mono);
    let context = fixture_text("configure-await/Context.cs");
    let source = fixture("Classic.cs").and_source("Context.cs", &context);
    let program = source.framework(Framework::NetFramework("4.8")).build();
    passes(&program, &EVERYWHERE, 3);

    write(program.folder().join("Context.cs"), context);
    write(program.folder().join("Classic.cs"), fixture_text("configure-await/Classic.cs"));
    std::fs::remove_file(program.pdb_path()).unwrap();
    mono_tool("mcs")
        .args(["Classic.cs", "Context.cs"])
        .current_dir(program.folder())
        .run()
        .success();
    passes(&program, &EVERYWHERE, 3);
}

#[test]
fn nothing_changes_unless_something_chooses_false() {
    require!(Dotnet);
    let before = fixture("Stepping.cs").build();
    let staying =
        [&ENABLE[..], &["--set", "ConfigureAwait.ContinueOnCapturedContext=True"]].concat();
    for flags in [&ENABLE[..], &staying, &EVERYWHERE[2..]] {
        assert!(before.enhanced(flags).bytes() == before.bytes(), "{flags:?}");
    }
}

#[test]
fn stepping_data_and_stack_traces_stay_right() {
    require!(Dotnet);
    for configuration in Configuration::BOTH {
        let before = fixture("Stepping.cs").configuration(configuration).build();
        let expected = before.run().success().says("Stepping.cs:line").says("hoisted from").stdout;
        assert_eq!(expected.matches("yield at").count(), 4);
        let after = before.copy();
        after.enhance(&EVERYWHERE).success().says("configured 4 awaits");
        assert_same_lines(&expected, &after.run().success().stdout);
    }
}

#[test]
fn a_local_function_that_lines_cannot_place_is_reported() {
    require!(Dotnet);
    for configuration in Configuration::BOTH {
        let source = fixture("Unplaced.cs").library().reference(&attributes().build());
        let library = source.configuration(configuration).build();
        assert_says_the_comments(
            &library.enhance(&ENABLE).success(),
            "configure-await/Unplaced.cs",
        );
    }
    let program = program("Awaits.cs").build();
    assert!(!program.copy().enhance(&ENABLE).stderr.contains("warning"));
    std::fs::remove_file(program.pdb_path()).unwrap();
    program.enhance(&ENABLE).success().says("warning WEFT9204: Staying.Siblings.After gets");
}

#[test]
fn mistakes_are_said_at_their_lines() {
    require!(Dotnet);
    let library = fixture("Mistakes.cs").library().reference(&attributes().build()).build();
    assert_says_the_comments(
        &library.enhance(&ENABLE).exits_with(1),
        "configure-await/Mistakes.cs",
    );
}
