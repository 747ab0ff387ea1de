//! The call trees that traced programs print.

use std::collections::BTreeMap;

use weft_e2e::{
    Assembly, Change, Compile, Configuration, Framework, Language, Listener, Run,
    assert_same_lines, judge, read, repository, require, weft_runtime,
};

/// The tree in the `.txt` file beside a fixture.
fn expected_tree(fixture: &str) -> String {
    let path = repository().join("tests/fixtures/trace").join(fixture).with_extension("txt");
    String::from_utf8(read(path)).unwrap()
}

/// Checks the tree in Debug and Release, and from both sinks.
fn prints_its_tree(fixture: &str, flags: &[&str]) {
    for configuration in Configuration::BOTH {
        let before =
            Compile::fixture(&format!("trace/{fixture}")).configuration(configuration).build();
        for sink in ["--trace=console", "--trace=debug"] {
            let after = before.enhanced(&[&[sink], flags].concat());
            let ran = Listener::Echo.attach(&mut after.command()).run().success();
            assert_same_lines(&expected_tree(fixture), &ran.stderr);
            assert_eq!(ran.stdout, "");
        }
    }
}

fn tree(program: &Assembly, flags: &[&str]) -> String {
    program.enhanced(flags).run().success().stderr
}

#[test]
fn depth_is_restored_on_every_way_out() {
    require!(Dotnet);
    prints_its_tree("Exits.cs", &[]);
}

#[test]
fn every_kind_of_member_has_a_readable_name() {
    require!(Dotnet);
    prints_its_tree("Members.cs", &[]);
}

#[test]
fn steps_of_async_methods_and_iterators_show_under_their_names() {
    require!(Dotnet);
    prints_its_tree("Steps.cs", &["--exclude", "Pause.*"]);
}

#[test]
fn visual_basic_has_the_same_names() {
    require!(Dotnet);
    prints_its_tree("Basic.vb", &[]);
}

#[test]
fn each_thread_has_its_own_depth() {
    require!(Dotnet);
    let program = Compile::fixture("trace/Threads.cs").build();
    assert_same_lines(&expected_tree("Threads.cs"), &tree(&program, &["--trace=console"]));
}

#[test]
fn lines_stay_whole_and_depth_balanced_when_tasks_hop_between_threads() {
    require!(Dotnet);
    let printed = tree(&Compile::fixture("trace/Crowd.cs").release().build(), &["--trace=console"]);
    let mut counts = BTreeMap::new();
    printed.lines().for_each(|line| *counts.entry(line).or_insert(0) += 1);
    let expected = [
        ("Crowd.Main", 1),
        ("Crowd.Hop", 8 * 201),
        ("  Crowd.Outer", 1600),
        ("    Crowd.Inner", 1600),
    ];
    assert_eq!(counts, BTreeMap::from(expected));
}

#[test]
fn depth_carries_across_assemblies() {
    require!(Dotnet);
    let library = "public static class Library { public static void Call(Action back) => back(); }";
    let program = "static class App { static void Main() { Library.Call(Back); Back(); } static void Back() { } }";
    for sink in ["--trace=console", "--trace=debug"] {
        let library = Compile::source("Library.cs", library)
            .library()
            .framework(Framework::NetStandard20)
            .build();
        let program =
            Compile::source("App.cs", program).reference(&library).build().enhanced(&[sink]);
        weft_e2e::write(program.folder().join("Library.dll"), library.enhanced(&[sink]).bytes());
        let ran = Listener::Echo.attach(&mut program.command()).run().success();
        assert_same_lines("App.Main\n  Library.Call\n    App.Back\n  App.Back\n", &ran.stderr);
    }
}

#[test]
fn a_traced_listener_or_writer_does_not_recurse_even_through_another_assembly() {
    require!(Dotnet);
    let printer = "public static class Printer { public static void Print(string text) => Console.Write(text); }";
    let printer = Compile::source("Printer.cs", printer).library().build();
    for sink in ["--trace=console", "--trace=debug"] {
        let program =
            Compile::fixture("trace/Sinks.cs").reference(&printer).build().enhanced(&[sink]);
        weft_e2e::write(program.folder().join("Printer.dll"), printer.enhanced(&[sink]).bytes());
        let ran = Listener::Count.attach(&mut program.command()).run().success();
        let (_, received) = ran.stdout.split_once("installed\n").unwrap();
        assert_same_lines("  Sinks.Outer\n    Sinks.Inner\n", received);
    }
}

#[test]
fn a_million_tail_calls_do_not_overflow_the_stack() {
    require!(Dotnet);
    let before = Compile::fixture("trace/TailCalls.fs").release().build();
    let after = before.enhanced(&["--trace"]);
    judge(&before, &after, Change::Trace).clean();
    let ran = Listener::Count.attach(&mut after.command()).arg("1000000").run().success();
    assert_eq!(ran.stdout, "True\n1000000\n36\n");
    assert!(Listener::calls(&ran) > 2_000_000, "{ran}");
}

#[test]
fn a_method_exits_before_the_target_of_its_tail_call_or_jump_enters() {
    require!(Dotnet, Mono);
    let program = Language::Il.tour(Configuration::Release).build();
    let only = "Odd.Jump;Odd.TailIndirect;Odd.Twice;Odd.OnStruct;Cell.*";
    let expected = "Odd.Jump\nOdd.Twice\nOdd.TailIndirect\nOdd.Twice\nOdd.OnStruct\n  Cell.Forward\n  Cell.Get\nOdd.Twice\n";
    assert_same_lines(expected, &tree(&program, &["--trace=console", "--include", only]));
}

#[test]
fn attributes_choose_what_is_traced_and_are_removed() {
    require!(Dotnet);
    for configuration in Configuration::BOTH {
        let source = Compile::fixture("trace/Attributes.cs").configuration(configuration);
        let before = source.reference(&weft_runtime(Framework::Net10)).build();
        let after = before.enhanced(&[]);
        judge(&before, &after, Change::Trace).clean();
        assert_ne!(before.run().success().stdout, "0\n");

        std::fs::remove_file(after.folder().join("Weft.Runtime.dll")).unwrap();
        let ran = after.run().success();
        assert_same_lines(&expected_tree("Attributes.cs"), &ran.stderr);
        assert_eq!(ran.stdout, "0\n");
    }
}

#[test]
fn a_bare_attribute_takes_the_sink_of_the_build_or_else_debug() {
    require!(Dotnet);
    let source = "[assembly: Weft.Trace]
        static class App { static void Main() { Quiet(); Loud(); } [Weft.NoTrace] static void Quiet() { } static void Loud() { } }";
    let program =
        Compile::source("App.cs", source).reference(&weft_runtime(Framework::Net10)).build();
    let to_debug = program.enhanced(&[]);
    assert_eq!(Listener::Count.attach(&mut to_debug.command()).run().success().stderr, "calls 2\n");
    assert_same_lines("App.Main\n  App.Loud\n", &tree(&program, &["--trace=console"]));
}

#[test]
fn patterns_narrow_the_trace() {
    require!(Dotnet);
    let program = Compile::fixture("trace/Members.cs").build();
    let narrowed = |flags: &[&str]| tree(&program, &[&["--trace=console"], flags].concat());
    let accessors = "Shop.Cart.get_Total\nShop.Cart.set_Total\n";
    assert_same_lines(accessors, &narrowed(&["--include", "*_Total"]));
    assert_same_lines(
        accessors,
        &narrowed(&["--include", "Shop.Cart.get_Total;Shop.Cart.set_Total"]),
    );
    assert_same_lines(
        accessors,
        &narrowed(&["--include", "Shop.Cart.get_Total | Shop.Cart.set_Total"]),
    );
    assert_same_lines(accessors, &narrowed(&["--include", "Shop.*et_*", "--exclude", "*Item"]));
    assert_same_lines("Größe.Δοκιμή.面積\n", &narrowed(&["--include", "Größe.*"]));
    assert_same_lines("Shop.Cart.Line..ctor\n", &narrowed(&["--include", "Shop.Cart.Line..ctor"]));
}

#[test]
fn a_pattern_that_matches_nothing_is_a_warning() {
    require!(Dotnet);
    let program = Compile::fixture("trace/Members.cs").build();
    program
        .enhance(&["--trace=console", "--include", "Shop.*;Shpo.*"])
        .success()
        .says("warning")
        .says("Shpo.*");
}

#[test]
fn a_second_run_changes_nothing_and_says_so() {
    require!(Dotnet);
    let traced = Compile::fixture("trace/Exits.cs").build().enhanced(&["--trace=console"]);
    let once = (traced.bytes(), read(traced.pdb_path()));
    traced.enhance(&["--trace=console"]).success().says("already");
    assert!(once == (traced.bytes(), read(traced.pdb_path())));
}
