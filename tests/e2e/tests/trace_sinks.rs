//! Activities, the timeline, and values.

use std::collections::BTreeMap;

use serde_json::Value;
use weft_e2e::{
    Assembly, Compile, Configuration, Framework, Language, Listener, Run, assert_same_lines,
    assert_same_tour, fixture_text, read, require, weft_runtime,
};

fn with_runtime(program: Compile) -> Compile {
    program.reference(&weft_runtime(Framework::Net10))
}

#[test]
fn activities_have_their_parents_status_and_tags() {
    require!(Dotnet);
    for configuration in Configuration::BOTH {
        let program =
            with_runtime(Compile::fixture("trace/Activities.cs")).configuration(configuration);
        let traced = program.build().enhanced(&["--trace=activity", "--values"]);
        std::fs::remove_file(traced.folder().join("Weft.Runtime.dll")).unwrap();
        assert_same_lines(&fixture_text("trace/Activities.txt"), &traced.run().success().stdout);
    }
}

#[test]
fn values_take_one_line_each() {
    require!(Dotnet);
    for configuration in Configuration::BOTH {
        let program =
            with_runtime(Compile::fixture("trace/Values.cs")).configuration(configuration).build();
        for sink in ["--trace=console", "--trace=debug"] {
            let traced = program.enhanced(&[sink, "--values"]);
            let ran = Listener::Echo.attach(&mut traced.command()).run().success();
            assert_same_lines(&fixture_text("trace/Values.txt"), &ran.stderr);
        }
    }
}

fn events(program: &Assembly, file: &str) -> Vec<Value> {
    serde_json::from_slice(&read(program.folder().join(file))).expect("the timeline is JSON")
}

#[test]
fn the_timeline_balances_each_thread_and_each_async_call() {
    require!(Dotnet);
    let program = with_runtime(Compile::fixture("trace/Crowd.cs")).release().build();
    let traced = program.enhanced(&["--trace=timeline"]);
    traced.run().success();

    let (mut depths, mut calls) = (BTreeMap::<u64, i64>::new(), BTreeMap::<u64, String>::new());
    let events = events(&traced, "weft-timeline.json");
    for event in &events {
        match event["ph"].as_str().unwrap() {
            "B" => *depths.entry(event["tid"].as_u64().unwrap()).or_default() += 1,
            "E" => *depths.entry(event["tid"].as_u64().unwrap()).or_default() -= 1,
            phase @ ("b" | "e") => {
                *calls.entry(event["id"].as_u64().unwrap()).or_default() += phase
            }
            _ => {}
        }
        assert!(depths.values().all(|&depth| depth >= 0), "{event}");
    }
    // The process can end while the thread that completed the last task is still in that step.
    assert!(depths.len() > 1 && depths.values().sum::<i64>() <= 2, "{depths:?}");
    assert!(calls.len() > 1 && calls.values().all(|phases| phases == "be"), "{calls:?}");
}

#[test]
fn the_timeline_of_a_long_run_that_crashes_is_whole_and_takes_no_memory() {
    require!(Dotnet);
    let source = r#"
        for (int i = 0; i < 100_000; i++) Work.Step(i == 0 ? "\"quoted\"\\" : null);
        System.Console.Write(System.GC.GetTotalMemory(true) < 2_000_000);
        throw new System.Exception();
        static class Work { public static void Step(string text) { } }"#;
    let program = with_runtime(Compile::source("Long.cs", source)).build();
    let traced = program.enhanced(&["--trace=timeline", "--values"]);
    assert_eq!(traced.command().env("WEFT_TIMELINE", "other.json").run().stdout, "True");
    let events = events(&traced, "other.json");
    assert_eq!(events.iter().filter(|event| event["name"] == "Work.Step").count(), 100_000);
    assert!(events.iter().any(|event| event["name"] == r#"text = ""quoted"\""#));
}

#[test]
fn the_tours_print_the_same_with_activities_and_values() {
    require!(Dotnet);
    for language in [Language::CSharp, Language::VisualBasic, Language::FSharp] {
        let before = language.tour(Configuration::Debug).build();
        assert_same_tour(&before, &before.enhanced(&["--trace=activity", "--values"]));
    }
}

#[test]
fn a_sink_whose_library_is_missing_names_the_package() {
    require!(Dotnet);
    let library = Compile::source("Old.cs", "class Old { }")
        .library()
        .framework(Framework::NetStandard20)
        .build();
    let references: Vec<_> = Framework::NetStandard20.references();
    let tracing = |sink| serde_json::json!({ "trace": { "sink": sink }, "references": references, "explicitReferencesOnly": true });
    library
        .request(tracing("activity"))
        .exits_with(1)
        .says("WEFT3008")
        .says("System.Diagnostics.DiagnosticSource");
    library.request(tracing("timeline")).exits_with(1).says("WEFT3008").says("Weft.Runtime");
    library.enhance(&["--values"]).success().says("warning WEFT3009");
}
