//! The mapping file, and what a build refuses.

use serde_json::json;
use weft_e2e::{
    Assembly, Compile, Run, assert_says_the_comments, fixture_text, read, require,
    weft_persistence, write,
};

use crate::{MAPPING, enhance, text, with_mapping};

fn library(source: &str) -> Assembly {
    Compile::source("Shop.cs", source).library().reference(&weft_persistence()).build()
}

fn shop() -> Assembly {
    library(&fixture_text("persistence/Model.cs"))
}

/// The mapping after a build that finds this one.
fn after_build(program: &Assembly, mapping: &str) -> (Assembly, String) {
    let copy = program.copy();
    write(copy.folder().join(MAPPING), mapping);
    enhance(&copy, json!({})).success();
    let mapping = text(&copy, MAPPING);
    (copy, mapping)
}

#[test]
fn a_first_build_writes_the_mapping_and_the_scripts() {
    require!(Dotnet);
    let program = shop();
    enhance(&program, json!({})).success();
    for file in [MAPPING, "Shop.sqlite.sql", "Shop.postgresql.sql", "Shop.mariadb.sql"] {
        insta::assert_snapshot!(file, text(&program, file));
    }
}

/// Whether .NET's own validator finds that the mapping follows the schema beside it.
pub fn is_valid(program: &Assembly) -> bool {
    let validate = r#"
        var settings = new System.Xml.XmlReaderSettings { ValidationType = System.Xml.ValidationType.Schema };
        settings.Schemas.Add(null, args[0] + "/Shop.mapping.xsd");
        using var reader = System.Xml.XmlReader.Create(args[0] + "/Shop.mapping.xml", settings);
        while (reader.Read()) { }"#;
    let validator = Compile::source("Validate.cs", validate).build();
    validator.command().arg(program.folder()).run().code == Some(0)
}

#[test]
fn the_schema_accepts_the_mapping() {
    require!(Dotnet);
    let program = with_mapping(shop());
    enhance(&program, json!({})).success();
    assert!(is_valid(&program));
    write(program.folder().join(MAPPING), text(&program, MAPPING).replace("unique", "sometimes"));
    assert!(!is_valid(&program));
}

#[test]
fn edits_survive_and_an_unchanged_build_touches_nothing() {
    require!(Dotnet);
    let edited = fixture_text("persistence/Shop.mapping.xml");
    let (built, completed) = after_build(&shop(), &edited);
    let mut rest = completed.lines();
    assert!(edited.lines().all(|line| rest.any(|it| it == line)), "{completed}");

    let again = built.with_bytes(&shop().bytes());
    write(again.pdb_path(), read(shop().pdb_path()));
    let times = || {
        [MAPPING, "Shop.sqlite.sql", "Shop.mapping.xsd"]
            .map(|it| again.folder().join(it).metadata().unwrap().modified().unwrap())
    };
    let before = times();
    enhance(&again, json!({})).success();
    assert_eq!(times(), before);
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing_and_are_kept() {
    require!(Dotnet);
    let (program, clean) = (shop(), fixture_text("persistence/Shop.mapping.xml"));
    let as_saved = |text: &str| format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
    let ((expected, completed), (actual, saved)) =
        (after_build(&program, &clean), after_build(&program, &as_saved(&clean)));
    assert_eq!(saved, as_saved(&completed));
    assert!(actual.bytes() == expected.bytes());
}

#[test]
fn the_mapping_follows_the_code_but_keeps_what_was_edited() {
    require!(Dotnet);
    let class = |members: &str| {
        library(&format!("[Weft.Persistence.Persistent] class Note {{ {members} }}"))
    };
    let first = class("int a, b;");
    enhance(&first, json!({})).success();
    let second = class("string c;");
    write(
        second.folder().join(MAPPING),
        text(&first, MAPPING).replace(r#"column="b""#, r#"column="legacy""#),
    );
    enhance(&second, json!({})).success().says("warning WEFT6103").says("no stored field 'b'");
    let mapping = text(&second, MAPPING);
    assert!(
        !mapping.contains(r#""a""#)
            && mapping.contains("legacy")
            && mapping.contains(r#"name="c""#),
        "{mapping}"
    );
}

#[test]
fn a_broken_mapping_is_an_error_at_its_line_and_stays_as_it_is() {
    require!(Dotnet);
    let (program, good) = (shop(), fixture_text("persistence/Shop.mapping.xml"));
    let compiled = program.bytes();
    for (old, new, expected) in [
        (r#"column="dept" />"#, r#"column="dept">"#, "(8,3): error WEFT6101"),
        (r#"column="full_name""#, r#"colum="full_name""#, "(6,5): error WEFT6101"),
        (r#"column="dept""#, r#"column="FULL_NAME""#, "(7,5): error WEFT6101"),
        ("varchar(40)", "text); DROP TABLE x; --", "(6,5): error WEFT6101"),
        (r#"member="Badge""#, r#"member="Nothing""#, "(5,5): error WEFT6101"),
        (r#"version="1">"#, r#"version="2">"#, "(2,1): error WEFT6102"),
    ] {
        let broken = good.replace(old, new);
        write(program.folder().join(MAPPING), &broken);
        let report =
            enhance(&program, json!({})).exits_with(1).says(&format!("{MAPPING}{expected}"));
        assert!(!report.stderr.contains("delete"), "{report}");
        assert!(text(&program, MAPPING) == broken && program.bytes() == compiled);
    }
}

#[test]
fn a_script_of_the_users_is_not_overwritten() {
    require!(Dotnet);
    let program = shop();
    write(program.folder().join("Shop.sqlite.sql"), "-- mine");
    enhance(&program, json!({})).success().says("warning WEFT6104");
    assert_eq!(text(&program, "Shop.sqlite.sql"), "-- mine");
}

#[test]
fn what_cannot_be_stored_is_an_error_at_its_member() {
    require!(Dotnet);
    let mistakes =
        Compile::fixture("persistence/Mistakes.cs").library().reference(&weft_persistence());
    assert_says_the_comments(
        &mistakes.build().enhance(&[]).exits_with(1),
        "persistence/Mistakes.cs",
    );
    library("[Weft.Persistence.Persistent] class Box<T> { }")
        .enhance(&[])
        .exits_with(1)
        .says("WEFT6001");
}
