//! What users have from the first release: a mapping, databases and an enhanced assembly.

use camino::Utf8PathBuf;
use serde_json::json;
use weft_e2e::{
    Assembly, Compile, PostgreSql, Run, Scratch, read, repository, require, weft_persistence, write,
};

const MAPPING: &str = "Archive.mapping.xml";
const ALL_CHECKS: &str = "499 checks\n";

fn released(file: &str) -> Utf8PathBuf {
    repository().join("tests/fixtures/released/persistence").join(file)
}

/// The classes after a build that finds the released mapping.
fn rebuilt() -> Assembly {
    let classes = Compile::path(&released("Archive.cs")).library();
    let classes = classes.reference(&weft_persistence()).build();
    let mapping = classes.folder().join(MAPPING);
    write(&mapping, read(released(MAPPING)));
    let report = classes.request(json!({ "mapping": mapping })).success();
    assert!(!report.stderr.contains("warning"), "{report}");
    classes
}

/// The program with the classes as they are enhanced today, and as the release enhanced them.
fn programs() -> [Assembly; 2] {
    let new = Compile::path(&released("Program.cs")).reference(&rebuilt()).with_databases().build();
    let old = new.copy();
    write(old.folder().join("Archive.dll"), read(released("Archive.dll")));
    [new, old]
}

#[test]
fn a_build_leaves_the_mapping_as_it_is() {
    require!(Dotnet);
    assert!(read(rebuilt().folder().join(MAPPING)) == read(released(MAPPING)));
}

#[test]
fn the_sqlite_database_opens_whole() {
    require!(Dotnet, Sqlite);
    for program in programs() {
        for provider in ["mono", "native"] {
            let folder = Scratch::new();
            let file = folder.join("archive.db");
            write(&file, read(released("sqlite.db")));
            let mut command = program.command();
            command.args(["sqlite", file.as_str(), "open"]).env("SQLITE_PROVIDER", provider);
            assert_eq!(command.run().success().stdout, ALL_CHECKS);
        }
    }
}

#[test]
fn the_postgresql_database_opens_whole() {
    require!(Dotnet, Sqlite, PostgreSql);
    let server = PostgreSql::start();
    for (program, zone) in programs().iter().zip(["America/St_Johns", "Europe/Berlin"]) {
        server.psql().arg("--file").arg(released("postgresql.sql")).run().success();
        let mut command = program.command();
        command.args(["postgresql", &server.native_connection(), "open"]).env("PGTZ", zone);
        assert_eq!(command.run().success().stdout, ALL_CHECKS);
        server.clear();
    }
}
