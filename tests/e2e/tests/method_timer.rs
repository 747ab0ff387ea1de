//! Timed programs tell their loggers what they should.

use weft_e2e::{
    Assembly, Change, Compile, Configuration, Framework, Run, assert_says_the_comments,
    attributed_fixture, judge, require,
};

const ENABLE: [&str; 2] = ["--enable", "MethodTimer"];
const CALL: &str = "[MethodTimer.Time] static void Work() { } Work();";

fn attributes(name: &str) -> Assembly {
    let sources = Compile::path(format!("msbuild/Weft.{name}").as_str().into());
    sources.library().framework(Framework::NetStandard20).build()
}

fn fixture(name: &str) -> Compile {
    Compile::fixture(&format!("method-timer/{name}")).reference(&attributes("MethodTimer"))
}

fn source(text: &str) -> Compile {
    Compile::source("Shop.cs", text).reference(&attributes("MethodTimer"))
}

/// A library with nothing but a logger.
fn logger(name: &str, visibility: &str) -> Assembly {
    let text = format!(
        r#"namespace {name}; {visibility} static class MethodTimeLogger {{
            public static void Log(System.Reflection.MethodBase method, long milliseconds, string message) =>
                Console.WriteLine($"{name}: {{method.DeclaringType.Name}}.{{method.Name}} {{message}}".Trim());
        }}"#
    );
    Compile::source(&format!("{name}.cs"), text)
        .library()
        .framework(Framework::NetStandard20)
        .build()
}

/// What the enhanced program prints, without the attribute's library, and with `N` for each time.
#[track_caller]
fn printed(program: &Assembly, flags: &[&str]) -> String {
    let after = program.enhanced(&[&ENABLE, flags].concat());
    std::fs::remove_file(after.folder().join("Weft.MethodTimer.dll")).ok();
    let output = after.command().env("DOTNET_RuntimeAsync", "1").run().success().stdout;
    let without_time = |line: &str| match line.strip_suffix("ms").and_then(|it| it.rsplit_once(' '))
    {
        Some((name, time)) if time.parse::<u32>().is_ok() => format!("{name} Nms\n"),
        _ => format!("{line}\n"),
    };
    output.lines().map(without_time).collect()
}

#[test]
fn every_kind_of_method_is_logged_once_with_its_message() {
    require!(Dotnet);
    for configuration in Configuration::BOTH {
        let source = fixture("Timed.cs").configuration(configuration);
        let before = source.build();
        assert_eq!(printed(&before, &[]), "done\n");
        judge(&before, &before.enhanced(&ENABLE), Change::Any).clean();
        assert_eq!(
            printed(
                &source.flag("-features:runtime-async=on").flag("-nowarn:SYSLIB5007").build(),
                &[]
            ),
            "done\n"
        );
    }
}

#[test]
fn without_a_logger_an_assembly_or_a_module_writes_to_the_trace() {
    require!(Dotnet, Mono);
    let expected =
        "Cart`1.ctor Nms\nCart`1.Add Nms\nCart`1.Save Nms\nLine.Show Nms\nProgram.Main Nms\n";
    let source = fixture("Everything.cs");
    assert_eq!(printed(&source.build(), &[]), expected);
    let source = source.framework(Framework::NetFramework("4.8")).flag("-define:MODULE");
    assert_eq!(printed(&source.release().build(), &[]), expected);
}

#[test]
fn a_public_logger_of_a_reference_serves_even_if_no_code_uses_that() {
    require!(Dotnet, Mono);
    let source = fixture("Everything.cs").framework(Framework::NetFramework("4.8"));
    let source = source.reference(&logger("A", "internal")).reference(&logger("B", "public"));
    let program = source.reference(&logger("C", "public")).build();
    let expected =
        "B: Cart`1..ctor\nB: Cart`1.Add\nB: Cart`1.Save\nB: Line.Show\nB: Program.Main\n";
    assert_eq!(printed(&program, &[]), expected);
    let among =
        |names| printed(&program, &["--set", &format!("MethodTimer.LoggerAssemblies={names}")]);
    assert_eq!(among("A; C"), expected.replace("B:", "C:"));
    let copied = printed(&program, &["--set", "MethodTimer.CopiedAssemblies=A"]);
    assert!(copied.ends_with("Program.Main Nms\n"));
    let named = [&ENABLE[..], &["--set", "MethodTimer.LoggerAssemblies=A"]].concat();
    program.enhance(&named).exits_with(1).says("error WEFT9402: LoggerAssemblies names A,");
}

#[test]
fn a_message_is_preferred_and_then_a_time_span() {
    require!(Dotnet);
    let forms = ["long time", "TimeSpan time", "long time, string message"];
    for count in 1..=forms.len() {
        let logs = forms[..count].iter().map(|form| {
            format!(r#"public static int Log(System.Reflection.MethodBase method, {form}) {{ Console.Write("{form}"); return 0; }}"#)
        });
        // The assembly's attribute must not reach the logger, and the project's own logger wins.
        let text = format!(
            "[assembly: MethodTimer.Time] {CALL} class MethodTimeLogger {{ {} }}",
            logs.collect::<String>()
        );
        let program = source(&text).reference(&logger("B", "public")).build();
        assert_eq!(printed(&program, &[]), format!("{}\n", forms[count - 1]));
    }
}

#[test]
fn timed_code_that_logging_runs_is_not_logged() {
    require!(Dotnet);
    for configuration in Configuration::BOTH {
        let program = fixture("Reentrant.cs").configuration(configuration).build();
        let after = program.copy();
        after.enhance(&ENABLE).success().says("warning WEFT9407: Cart.Other");
        assert_eq!(after.run().success().stdout, "get_Name\nToString cart\nFail\nWait\nOther\n");
    }
}

#[test]
fn a_guarded_logger_takes_a_null_message() {
    require!(Dotnet);
    let logger = "public static class MethodTimeLogger {
        public static void Log(System.Reflection.MethodBase method, long time, string message) => Console.Write(message is null);
    }";
    let program = source(&format!("{CALL} {logger}")).build();
    assert_eq!(printed(&program, &["--enable", "NullGuard"]), "True\n");
}

#[test]
fn an_empty_logger_leaves_the_methods_as_they_are() {
    require!(Dotnet);
    let logger = "class MethodTimeLogger { public static void Log(System.Reflection.MethodBase method, long time) { } }";
    source(&format!("{CALL} {logger}")).build().enhance(&ENABLE).success().says("timed 0 methods");
}

#[test]
fn a_class_does_not_time_what_an_earlier_enhancer_added() {
    require!(Dotnet);
    let library =
        source("[MethodTimer.Time] static class Cart { static void Own() { } }").library().build();
    let patch = library.folder().join("Added.il");
    weft_e2e::write(&patch, ".class Cart { .method public static void Added() { ret } }");
    let ran = library.enhance(&["--enable", "MethodTimer", "--patch", patch.as_str()]);
    ran.success().says("1 added").says("timed 1 method");
}

#[test]
fn a_project_can_have_its_own_attribute() {
    require!(Dotnet);
    let own = "[Own.Time] static void Other() { } Other(); namespace Own { class TimeAttribute : Attribute; }";
    let printed =
        |text: &str| printed(&source(text).reference(&logger("B", "public")).build(), &[]);
    assert!(printed(own).contains("Other"));
    let both = printed(&format!("{CALL} {own}"));
    assert!(both.contains("Work") && !both.contains("Other"), "{both}");
}

#[test]
fn visual_basic() {
    require!(Dotnet);
    for configuration in Configuration::BOTH {
        let source = fixture("Basic.vb").reference(&logger("B", "public"));
        assert_eq!(
            printed(&source.configuration(configuration).build(), &[]),
            "B: Cart.set_Size\nB: Cart..ctor\nB: Cart.Save a of Cart\nB: Program.Items 2 items\n"
        );
    }
}

#[test]
fn in_fsharp_the_time_includes_a_tail_call() {
    require!(Dotnet);
    let program = fixture("Functions.fs").reference(&logger("B", "public")).release().build();
    assert_eq!(printed(&program, &[]), "B: Functions.inner\nB: Functions.outer 7\nB: Cart.Save\n");
    assert!(!program.enhance(&ENABLE).stderr.contains("warning"));
}

#[test]
fn what_fsharp_inlines_is_reported() {
    require!(Dotnet);
    for (configuration, lines) in
        [(Configuration::Debug, &[9][..]), (Configuration::Release, &[6, 9])]
    {
        let program = fixture("Inlined.fs").reference(&logger("B", "public"));
        let program = program.configuration(configuration).build();
        let mut ran = program.enhance(&ENABLE).success();
        assert_eq!(ran.stderr.matches("warning WEFT9408").count(), lines.len(), "{ran}");
        for line in lines {
            ran = ran.says(&format!("Inlined.fs({line},"));
        }
        // Each of the two is either logged or reported.
        assert_eq!(program.run().success().stdout.lines().count(), 2 - lines.len());
    }
}

#[test]
fn mistakes_are_said_at_their_lines() {
    require!(Dotnet);
    let ran = fixture("Mistakes.cs").library().build().enhance(&ENABLE).exits_with(1);
    assert_says_the_comments(&ran, "method-timer/Mistakes.cs");

    let log =
        "static void Log(System.Reflection.MethodBase method, long time) => Console.Write(time);";
    for (text, said) in [
        (format!("{CALL} class MethodTimeLogger {{ {log} }}"), "WEFT9402: MethodTimeLogger has no"),
        (
            format!("{CALL} class Outer {{ class MethodTimeLogger {{ public {log} }} }}"),
            "cannot call",
        ),
        (CALL.replace("Time]", r#"Time("a")]"#), "WEFT9404"),
    ] {
        source(&text).build().enhance(&ENABLE).exits_with(1).says(said).says("Shop.cs(1,");
    }
}

#[test]
fn it_works_with_the_other_enhancers() {
    require!(Dotnet);
    let marks = "[assembly: MethodTimer.Time, Fody.ConfigureAwait(false)]
        static class Waiting { [Bounds, Proceeds] static async Task Wait() => await Task.Delay(1);
            [System.Runtime.CompilerServices.ModuleInitializer] internal static void Start() => _ = Wait(); }";
    let source =
        attributed_fixture().and_source("Marks.cs", marks).reference(&logger("B", "public"));
    let before = source
        .reference(&attributes("MethodTimer"))
        .reference(&attributes("ConfigureAwait"))
        .build();
    let expected = before.enhanced(&[]).run().success().stdout;

    let flags = ["--enable", "ConfigureAwait", "--trace=console"];
    let timed = printed(&before, &flags);
    for name in ["Order.Total", "Order.Load", "Order.Echo", "Order.set_Customer"] {
        assert_eq!(timed.matches(&format!("B: {name}\n")).count(), 1, "{name} in {timed}");
    }
    let after = before.enhanced(&[&ENABLE[..], &flags, &["--obfuscate"]].concat());
    let ran = after.run().success().says("B: ").says(&expected).says("Order.Total");
    assert!(!ran.stderr.contains("<Weft>") && !ran.stdout.contains("<Weft>"), "{ran}");
}
