//! The fixtures that several tests share.

use camino::Utf8PathBuf;

use crate::{
    Assembly, Compile, Configuration, Framework, Ran, Run, files_under, read, repository,
    weft_persistence, weft_runtime,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    CSharp,
    VisualBasic,
    FSharp,
    /// Needs Mono's assembler, and has no PDB.
    Il,
}

impl Language {
    pub const ALL: [Self; 4] = [Self::CSharp, Self::VisualBasic, Self::FSharp, Self::Il];

    /// A program that uses as much of the language as it can. It prints results and stack frames, then `done: 0`.
    pub fn tour(self, configuration: Configuration) -> Compile {
        let path = match self {
            Self::CSharp => "languages/CSharp",
            Self::VisualBasic => "languages/VisualBasic.vb",
            Self::FSharp => "languages/FSharp.fs",
            Self::Il => "languages/Handwritten.il",
        };
        Compile::fixture(path).configuration(configuration)
    }
}

/// Asserts that two builds of a [tour](Language::tour) print the same, with the file, line and column of each frame.
/// Then runs the second fully optimised, where inlining decides which frames there are and only the results count.
#[track_caller]
pub fn assert_same_tour(before: &Assembly, after: &Assembly) {
    let expected = before.run().success().says("done: 0").stdout;
    crate::assert_same_lines(&expected, &after.run().success().stdout);

    let results = |text: &str| {
        text.split_inclusive('\n').filter(|line| !line.starts_with("  at ")).collect::<String>()
    };
    let optimised = after.command().env("DOTNET_TieredCompilation", "0").run().success();
    crate::assert_same_lines(&results(&expected), &results(&optimised.stdout));
}

/// A program whose PDB has every kind of record.
pub fn debugging_fixture() -> Compile {
    let library = "namespace Library { public class Remote { public static int Value() => 1; } }";
    Compile::fixture("symbols/Debugging.cs")
        .beside(&Compile::source("Library.cs", library).library().build())
        .flag("-reference:Other=out/Library.dll")
        .file("Elsewhere.cs", "")
        .file("link.json", r#"{"documents":{"/src/*":"https://example.invalid/*"}}"#)
        .flag("-sourcelink:link.json")
}

/// A program with persistent classes, a mixin and aspects.
pub fn attributed_fixture() -> Compile {
    let program = Compile::fixture("formats/Attributed.cs");
    program.reference(&weft_runtime(Framework::Net10)).reference(&weft_persistence())
}

/// All that the [seeds](seed_fixtures) refer to.
pub fn seed_references() -> Vec<Utf8PathBuf> {
    let libraries = seed_fixtures().into_iter().flat_map(|fixture| {
        let seed = fixture.cached();
        let beside = files_under(seed.parent().expect("a file has a folder"));
        beside.into_iter().filter(move |file| file.extension() == Some("dll") && *file != seed)
    });
    Framework::Net10.references().into_iter().chain(libraries).collect()
}

/// Small programs from every compiler, which the seeded corruptions and the fuzzers start from.
pub fn seed_fixtures() -> [Compile; 12] {
    [
        debugging_fixture(),
        debugging_fixture().flag("-debug:embedded").flag("-platform:x64"),
        Language::Il.tour(Configuration::Release),
        Compile::fixture("formats/Specimen.cs").library(),
        Compile::fixture("trace/Members.cs"),
        Compile::fixture("trace/Steps.cs").release(),
        Compile::fixture("trace/Basic.vb"),
        Compile::fixture("trace/TailCalls.fs").release(),
        attributed_fixture(),
        attributed_fixture().release(),
        Compile::fixture("formats/AddIns.cs").library(),
        Compile::fixture("formats/AddIns.cs").library().release(),
    ]
}

/// A file below `tests/fixtures`.
pub fn fixture_text(path: &str) -> String {
    String::from_utf8(read(repository().join("tests/fixtures").join(path)))
        .expect("fixtures are UTF-8")
}

/// Asserts that Weft said no more and no less than the fixture's comments, such as `} // WEFT4001 some words`.
#[track_caller]
pub fn assert_says_the_comments(ran: &Ran, fixture: &str) {
    let (source, file) = (fixture_text(fixture), fixture.rsplit('/').next().unwrap_or(fixture));
    let comments = (1..)
        .zip(source.lines())
        .filter_map(|(line, text)| Some((line, text.split_once("} // ")?.1)));
    let said: Vec<_> = ran.stderr.lines().filter(|line| line.contains(" WEFT")).collect();
    for (line, comment) in comments.clone() {
        let (code, words) =
            comment.split_at(comment.find("WEFT").expect("a code") + "WEFT0000".len());
        let parts = [&format!("{file}({line},"), code, words.trim()];
        assert!(
            said.iter().any(|message| parts.iter().all(|part| message.contains(part))),
            "line {line} should get \"{comment}\" from {ran}"
        );
    }
    assert!(!said.is_empty(), "{fixture} expects nothing, and nothing came from {ran}");
    assert_eq!(said.len(), comments.count(), "{ran}");
}
