//! What the build says about a trace.

use weft_e2e::{Assembly, Compile, Framework, Ran, Tool, read, require, weft_runtime};

fn library(compile: Compile) -> Assembly {
    compile.library().reference(&weft_runtime(Framework::Net10)).build()
}

fn warnings(ran: &Ran) -> Vec<&str> {
    let lines = ran.stdout.lines().chain(ran.stderr.lines());
    lines.filter(|line| line.contains("warning WEFT")).collect()
}

#[test]
fn attributes_without_effect_are_warnings() {
    require!(Dotnet);
    let before = library(Compile::fixture("trace/Mistakes.cs"));
    let ran = before.copy().enhance(&["--values"]).success();
    let expected = [
        "WEFT3011: [Trace] has no effect on IShop, which has no code",
        "WEFT3011: [NoTrace] has no effect on IQuiet, which has no code",
        "WEFT3011: [Trace] has no effect on Account.get_Balance, which has no code",
        "WEFT3011: [Trace] has no effect on Account.Native, which has no IL",
        "WEFT3011: [NoTrace] does not hide the parameter 'password' of Account.LogIn",
        "WEFT3011: [NoTrace] does not hide the result of Account.LogIn",
        "WEFT3012: Account.Both has both",
    ];
    let said = warnings(&ran);
    for text in expected {
        assert!(
            said.iter().any(|it| it.contains(text) && it.contains("Mistakes.cs(")),
            "{text}: {ran}"
        );
    }
    assert_eq!(said.len(), expected.len(), "{ran}");
    assert_eq!(warnings(&before.enhance(&[]).success()).len(), expected.len() - 2);
}

#[test]
fn a_pattern_that_traces_nothing_is_reported() {
    require!(Dotnet);
    let source = "interface IShop { void Pay(); } class Shop : IShop { public void Pay() { } }";
    let before = library(Compile::source("Shop.cs", source));
    let ran = before.copy().enhance(&["--trace", "--include", "IShop.*;*.Pay;Absent"]).success();
    assert_eq!(warnings(&ran).len(), 2, "{ran}");
    ran.says("WEFT3004: The trace pattern 'IShop.*' matches no method that can be traced");
    before.enhance(&["--include", "Shop.*"]).success().says("info WEFT3010");
}

#[test]
fn the_details_say_what_was_skipped_and_other_settings_come_too_late() {
    require!(Dotnet);
    let source = "abstract class Shop { public abstract void Pay(); }";
    let shop = library(Compile::source("Shop.cs", source));
    let ran = shop.enhance(&["--trace=console", "--verbose"]).success();
    ran.says("WEFT3007: The trace skipped 1 method without IL: Shop.Pay.");
    shop.enhance(&["--trace=console"]).success().says("info WEFT3001");
    shop.enhance(&["--trace=debug"]).success().says("warning WEFT3002");
}

#[test]
fn a_sink_that_does_not_exist_is_an_error_at_its_line() {
    require!(Dotnet);
    let source = "\n[Weft.Trace((Weft.TraceSink)9)] class Shop { void Pay() { } }";
    let ran = library(Compile::source("Shop.cs", source)).enhance(&[]).exits_with(1);
    ran.says("Shop.cs(2,").says("error WEFT3006").says("TraceSink.Timeline");
}

#[test]
fn a_missing_framework_is_named() {
    require!(Dotnet);
    let request =
        serde_json::json!({ "trace": { "sink": "console" }, "explicitReferencesOnly": true });
    let ran = library(Compile::source("Shop.cs", "class Shop { }")).request(request);
    ran.exits_with(1).says("WEFT3003").says("System.Runtime");
}

#[test]
fn the_core_library_is_refused() {
    require!(Mono);
    let core = read(Tool::Mono.folder().join("2.0-api/mscorlib.dll"));
    let core = Assembly::from_bytes("mscorlib.dll", &core);
    core.enhance(&["--trace"]).exits_with(1).says("error WEFT3005");
}
