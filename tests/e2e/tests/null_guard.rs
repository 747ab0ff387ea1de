//! Programs that are guarded against null, in each mode and language.

use weft_e2e::{
    Assembly, Change, Compile, Configuration, Framework, Run, Tool, assert_same_lines,
    fixture_text, judge, read, repository, require, weft_persistence, weft_runtime, write,
};

const ENABLE: &str = "--enable=NullGuard";

fn with_attributes(compile: Compile) -> Compile {
    with_library(compile, "msbuild/Weft.NullGuard")
}

fn with_library(compile: Compile, folder: &str) -> Compile {
    let library = Compile::path(folder.into()).library();
    compile.reference(&library.framework(Framework::NetStandard20).build())
}

fn and_fixture(compile: Compile, file: &str) -> Compile {
    compile.and_source(file, fixture_text(&format!("null-guard/{file}")))
}

/// A C# program that states what it expects, and prints what went otherwise.
fn expecting(file: &str) -> Compile {
    with_attributes(and_fixture(Compile::fixture(&format!("null-guard/{file}")), "Expect.cs"))
}

/// A copy that got its guards without a warning, and no longer has the attributes' library beside it.
#[track_caller]
fn guarded(before: &Assembly, flags: &[&str]) -> Assembly {
    let after = before.copy();
    let report = after.enhance(&[&[ENABLE, "--verify=all"], flags].concat()).success();
    assert!(!report.stderr.contains("warning"), "{report}");
    _ = std::fs::remove_file(after.folder().join("Weft.NullGuard.dll"));
    after
}

#[track_caller]
fn assert_passes(program: &Assembly, checks: usize) {
    assert_same_lines(&format!("{checks} checks\n"), &program.run().success().stdout);
}

#[test]
fn nullable_mode_follows_the_annotations() {
    require!(Dotnet);
    for configuration in Configuration::BOTH {
        let source = and_fixture(expecting("Nullable.cs"), "Awaited.cs");
        let before = source.configuration(configuration).build();
        let after = guarded(&before, &[]);
        assert_passes(&after, 85);
        judge(&before, &after, Change::Any).clean();
        assert!(after.enhanced(&[ENABLE]).bytes() == after.bytes(), "a second run changed it");
    }
}

#[test]
fn runtime_async_methods_behave_like_state_machines() {
    require!(Dotnet);
    let source = expecting("Awaited.cs").and_source("Main.cs", "Awaited.Check(); Expect.Done();");
    let before = source.flag("-features:runtime-async=on").flag("-nowarn:SYSLIB5007").build();
    for flags in [&[][..], &["--trace=console", "--obfuscate"]] {
        let ran = guarded(&before, flags).command().env("DOTNET_RuntimeAsync", "1").run();
        assert_same_lines("13 checks\n", &ran.success().stdout);
    }
}

#[test]
fn implicit_mode_guards_all_that_is_not_marked() {
    require!(Dotnet, Mono);
    let exclude = r"--set=NullGuard.ExcludeRegex=^Legacy\.(?!Kept)\w+/Page$";
    let classic = Framework::NetFramework("4.8");
    let facade = Tool::Mono.folder().join("4.8-api/Facades/netstandard.dll");
    for source in [
        expecting("Implicit.cs").release(),
        expecting("Implicit.cs").framework(classic).flag(&format!("-r:{facade}")),
    ] {
        assert_passes(&guarded(&source.build(), &[exclude]), 38);
    }
}

#[test]
fn explicit_mode_inherits_annotations_from_libraries_and_their_files() {
    require!(Dotnet);
    let library = Compile::fixture("null-guard/Annotations.cs").named("JetBrains.Annotations");
    let before = expecting("Explicit.cs").reference(&library.library().build()).build();
    let file = before.folder().join("JetBrains.Annotations.ExternalAnnotations.xml");
    let annotations = fixture_text("null-guard/Annotations.xml");
    write(&file, format!("\u{FEFF}{}", annotations.replace('\n', "\r\n")));
    assert_passes(&guarded(&before, &[]), 20);

    write(&file, annotations.replace("</parameter>", ""));
    let ran = before.copy().enhance(&[ENABLE]).success();
    ran.says("ExternalAnnotations.xml(11,").says("warning WEFT9306");

    std::fs::remove_file(before.folder().join("JetBrains.Annotations.dll")).unwrap();
    before.enhance(&[ENABLE]).success().says("warning WEFT9305").says("'JetBrains.Annotations'");
}

#[test]
fn the_mode_and_the_assertions_can_be_set() {
    require!(Dotnet);
    // Too little of it is annotated for the compiler to give the class a nullable context.
    let source = r#"
        System.Diagnostics.Trace.Listeners.Clear();
        System.Diagnostics.Trace.Listeners.Add(new Listener());
        foreach (Action call in new Action[] { () => Shop.Plain(null), () => Shop.Maybe(null) })
            try { call(); } catch (ArgumentNullException thrown) { Console.Write(thrown.ParamName + ";"); }
        public static class Shop {
            public static void Plain(string plain) { }
            #nullable enable
            public static void Maybe(string? maybe) { }
            #nullable disable
        }
        class Listener : System.Diagnostics.ConsoleTraceListener {
            public override void Fail(string message, string detail) => Console.Write(message);
        }"#;
    let before = Compile::source("Modes.cs", source).build();
    for (flags, printed) in [
        (&[][..], "plain;"),
        (&["--set=NullGuard.Mode=Implicit"], "plain;maybe;"),
        (&["--set=NullGuard.Mode=Explicit"], ""),
        (&["--set=NullGuard.Mode=NullableReferenceTypes"], ""),
        (&["--set=NullGuard.Debug=true"], "[NullGuard] plain is null.plain;"),
        (&["--set=NullGuard.Debug=true", "--set=NullGuard.IncludeDebugAssert=false"], "plain;"),
    ] {
        assert_eq!(guarded(&before, flags).run().success().stdout, printed, "{flags:?}");
    }
    let ran = before.enhance(&[ENABLE, "--set=NullGuard.ExcludeRegex=(Shop"]);
    ran.says("error WEFT9303").says("a '(' is not closed");
}

#[test]
fn marshalling_attributes_do_not_make_an_out_parameter() {
    require!(Dotnet);
    let source = r#"using System.Runtime.InteropServices;
        string text = null;
        Expect.Argument("buffer", () => Port.Fill(null));
        Expect.Argument("text", () => Port.Swap(ref text));
        Expect.Done();
        public static class Port {
            public static void Fill([Out] byte[] buffer) { }
            public static void Swap([In, Out] ref string text) => text = "";
        }"#;
    let program = and_fixture(Compile::source("Port.cs", source), "Expect.cs").build();
    assert_passes(&guarded(&program, &["--set=NullGuard.Mode=Implicit"]), 2);
}

#[test]
fn the_sample_prints_what_the_manual_shows() {
    require!(Dotnet);
    let sample = Compile::path("samples/NullGuard".into()).flag("-nullable:enable").build();
    let printed = guarded(&sample, &[]).run().success().stdout;
    let manual = String::from_utf8(read(repository().join("docs/null-guard.md"))).unwrap();
    assert!(manual.replace("\r\n", "\n").contains(&format!("```\n{printed}```")), "{printed}");
}

#[test]
fn visual_basic_is_guarded() {
    require!(Dotnet);
    for configuration in Configuration::BOTH {
        let source = with_attributes(Compile::fixture("null-guard/Basic.vb"));
        let after = guarded(&source.configuration(configuration).build(), &[]);
        let expected = "\
[NullGuard] Cannot set the value of property 'System.String Shop::Name()' to null. (Parameter 'value')
[NullGuard] text is null. (Parameter 'text')
[NullGuard] Return value of method 'System.String Shop::Echo(System.String,System.String,System.String)' is null.
[NullGuard] key is null. (Parameter 'key')
[NullGuard] text is null. (Parameter 'text')
fine
[NullGuard] Return value of method 'System.Threading.Tasks.Task`1<T> Shop::Load(System.String)' is null.
";
        assert_same_lines(expected, &after.run().success().stdout);
    }
}

#[test]
fn fsharp_keeps_its_options_and_tail_calls() {
    require!(Dotnet);
    let program = Compile::fixture("null-guard/Functional.fs").release().build();
    let report = program.enhance(&[ENABLE, "--verify=all"]).success();
    report
        .says("Functional.fs(14,")
        .says("warning WEFT9304")
        .says("warning WEFT9307")
        .says("copied 2 guarded methods");
    let expected = "\
[NullGuard] text is null. (Parameter 'text')
4
[NullGuard] Return value of method 'System.String Functional::nothing()' is null.
even
";
    assert_same_lines(expected, &program.run().success().stdout);
}

#[test]
fn guards_work_together_with_other_enhancers() {
    require!(Dotnet);
    let source = with_library(expecting("Together.cs"), "msbuild/Weft.MethodTimer");
    let source = source.reference(&weft_runtime(Framework::Net10));
    let before = source.reference(&weft_persistence()).build();
    let ran = guarded(&before, &["--enable=MethodTimer", "--trace=console", "--obfuscate"])
        .run()
        .success();
    assert_same_lines("5 checks\n", &ran.says("Order.Load").stdout);
}

#[test]
fn a_misplaced_allow_null_is_reported_at_its_method() {
    require!(Dotnet);
    let source = "#nullable enable
        public abstract class Shop {
            public void Add([NullGuard.AllowNull] string title) { }
            public abstract void Remove([NullGuard.AllowNull] string item);
        }";
    let library = with_attributes(Compile::source("Mistakes.cs", source)).library().build();
    let before = library.bytes();
    let ran = library.enhance(&[ENABLE]).exits_with(1);
    ran.says("Mistakes.cs(3,").says("error WEFT9301: The parameter 'title' of Shop.Add");
    assert!(library.bytes() == before, "a failed run changed the file");

    let ran = library.enhance(&[ENABLE, "--set=NullGuard.Mode=Implicit"]).success();
    assert_eq!(ran.stderr.matches(" WEFT").count(), 1, "{ran}");
    ran.says("warning WEFT9302: The parameter 'item' of Shop.Remove");
}
