//! An enhanced assembly has the lines and branches to cover that the compiler's had, by coverlet's rules.

use std::collections::HashSet;

use serde_json::json;
use weft_e2e::{
    Assembly, Compile, Configuration, Framework, Language, assert_same_lines, counted_by_coverage,
    fixture_text, require, weft_persistence, weft_runtime,
};

const ADD_INS: [&str; 5] = [
    "--enable=ConfigureAwait",
    "--set=ConfigureAwait.ContinueOnCapturedContext=false",
    "--enable=PropertyChanged",
    "--enable=MethodTimer",
    "--enable=NullGuard",
];

fn shop(configuration: Configuration) -> Assembly {
    let timer = Compile::path("msbuild/Weft.MethodTimer".into());
    let timer = timer.library().framework(Framework::NetStandard20).build();
    let shop = Compile::fixture("coverage").library().configuration(configuration);
    let shop = shop.reference(&weft_runtime(Framework::Net10)).reference(&weft_persistence());
    shop.reference(&timer).build()
}

fn advised(before: &Assembly, aspects: &[&str]) -> Assembly {
    let items: Vec<_> =
        aspects.iter().map(|name| json!({ "type": name, "methods": "Shop.*" })).collect();
    let after = before.copy();
    let ran = after.request(json!({ "aspects": items, "verify": "all" })).success();
    assert!(ran.stdout.contains("advised"), "{ran}");
    after
}

/// The number of the fixture's first line with that text.
fn line_of(fixture: &str, text: &str) -> usize {
    fixture_text(fixture).lines().position(|it| it.contains(text)).unwrap() + 1
}

/// Returns what is counted, outside the places that are `ignored`.
fn assert_counts_stay(
    before: &Assembly,
    enhanced: &[(&str, Assembly)],
    ignored: &[String],
) -> String {
    let all: Vec<_> = [before].into_iter().chain(enhanced.iter().map(|(_, it)| it)).collect();
    let is_kept = |entry: &&str| !ignored.iter().any(|place| entry.contains(place));
    let counts = counted_by_coverage(&all);
    let mut counts = counts.iter().map(|it| it.split_inclusive('\n').filter(is_kept).collect());
    let expected: String = counts.next().unwrap();
    let mut seen = HashSet::from([before.bytes()]);
    for ((name, after), counted) in enhanced.iter().zip(counts) {
        println!("with {name}");
        assert!(seen.insert(after.bytes()), "the enhancer has done nothing");
        assert_same_lines(&expected, &counted);
    }
    expected
}

#[test]
fn each_enhancer_keeps_the_counts_of_each_kind_of_method() {
    require!(Dotnet);
    for configuration in Configuration::BOTH {
        let before = shop(configuration);
        let with = |flags: &[&str]| before.enhanced(&[flags, &["--verify=all"]].concat());
        let mut everything = with(&ADD_INS);
        everything = advised(&everything, &["Boundary", "Twice", "Checked", "Served", "Announced"]);
        let enhanced = [
            ("persistence", with(&[])),
            ("ConfigureAwait", with(&ADD_INS[..2])),
            ("PropertyChanged", with(&[ADD_INS[2]])),
            ("MethodTimer", with(&[ADD_INS[3]])),
            ("NullGuard", with(&[ADD_INS[4]])),
            ("boundary advice", advised(&before, &["Boundary"])),
            ("around advice", advised(&before, &["Twice"])),
            ("around advice with a ValueTask", advised(&before, &["Cheaply"])),
            ("advice on values", advised(&before, &["Checked"])),
            ("advice with services", advised(&before, &["Served"])),
            ("advice on events", advised(&before, &["Announced"])),
            ("console", with(&["--trace=console"])),
            ("debug", with(&["--trace=debug", "--values"])),
            ("activity", with(&["--trace=activity"])),
            ("activity with values", with(&["--trace=activity", "--values"])),
            ("timeline", with(&["--trace=timeline", "--values"])),
            ("everything", everything.enhanced(&["--trace=timeline", "--verify=all"])),
        ];
        let counted = assert_counts_stay(&before, &enhanced, &[]);

        // The judge sees the user's branches, and neither the compiler's nor those that are excluded.
        let ways_at = |text: &str| {
            let line = line_of("coverage/Shop.cs", text);
            counted.matches(&format!("Shop.cs:{line:04} branch")).count()
        };
        let places = ["(count > 10)", "key.Length > 3", "(yields)", "(number == 2)"];
        assert_eq!(places.map(ways_at), [2; 4]);
        assert_eq!(["await First(", "yield return number", "int Untested("].map(ways_at), [0; 3]);
    }
}

#[test]
fn the_trace_keeps_the_counts_in_each_language() {
    require!(Dotnet);
    // The rules miscount these in the compiler's own code: an async method that can only throw, and one that starts
    // with a lambda.
    let miscounted = [
        ("CSharp/", "Asynchrony.cs", "Task Throws()", 8),
        ("CSharp/", "Bodiless.cs", "void Run()", 6),
        ("", "VisualBasic.vb", "Function Throwing()", 3),
    ];
    let mut ignored = Vec::new();
    for (folder, file, start, length) in miscounted {
        let first = line_of(&format!("languages/{folder}{file}"), start);
        ignored.extend((first..=first + length).map(|line| format!("{file}:{line:04} branch")));
    }
    for language in [Language::CSharp, Language::VisualBasic, Language::FSharp] {
        for configuration in Configuration::BOTH {
            let before = language.tour(configuration).build();
            let traced = ["--trace=console", "--trace=activity"]
                .map(|sink| (sink, before.enhanced(&[sink, "--values"])));
            assert!(assert_counts_stay(&before, &traced, &ignored).contains(" branch "));
        }
    }
}
