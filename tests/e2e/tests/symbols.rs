//! Debugging survives: the judge compares every part of the PDB, and checks its id and checksum.

use std::fs;

use weft_e2e::{
    Assembly, Change, Compile, Configuration, debugging_fixture, judge, read, require, write,
};

fn program() -> Compile {
    debugging_fixture().flag("-embed")
}

fn keeps_its_symbols(before: &Assembly) {
    for (flag, change) in [("--rewrite", Change::None), ("--trace=console", Change::Trace)] {
        let after = before.enhanced(&[flag]);
        let verdict = judge(before, &after, change).clean();
        assert!(verdict.positions > 200, "{verdict:?}");
        assert_eq!(after.pdb_path().exists(), before.pdb_path().exists());
        assert_eq!(after.run().success().stdout, before.run().success().stdout);
    }
}

#[test]
fn a_separate_pdb_survives() {
    require!(Dotnet);
    for configuration in Configuration::BOTH {
        keeps_its_symbols(&program().configuration(configuration).build());
    }
}

#[test]
fn an_embedded_pdb_survives() {
    require!(Dotnet);
    keeps_its_symbols(&program().flag("-debug:embedded").build());
}

#[test]
fn a_pdb_of_a_build_that_is_not_deterministic_survives() {
    require!(Dotnet);
    keeps_its_symbols(&program().flag("-deterministic-").flag("-checksumalgorithm:sha1").build());
}

#[test]
fn a_missing_pdb_is_fine() {
    require!(Dotnet);
    let before = program().build();
    fs::remove_file(before.pdb_path()).unwrap();
    let after = before.copy();
    let ran = after.enhance(&["--trace=console"]).success();
    assert!(!format!("{}{}", ran.stdout, ran.stderr).contains("warning"), "{ran}");
    assert!(!after.pdb_path().exists());
    judge(&before, &after, Change::Trace).clean();
}

#[test]
fn a_pdb_of_another_build_is_a_warning_and_is_not_used() {
    require!(Dotnet);
    let before = program().build();
    let stale = read(program().release().build().pdb_path());
    write(before.pdb_path(), &stale);
    let after = before.copy();
    after.enhance(&["--trace=console"]).success().says("warning").says("Debugging.pdb");
    assert!(read(after.pdb_path()) == stale);
    assert_eq!(judge(&before, &after, Change::Trace).clean().positions, 0);
}

#[test]
fn a_windows_pdb_is_an_error_that_names_the_fix() {
    require!(Dotnet);
    // Only Windows can write one. Its CodeView entry lacks the version that marks a portable PDB.
    let portable = program().build();
    let mut bytes = portable.bytes();
    let version = bytes.windows(8).position(|entry| entry == b"\0\x01MP\x02\0\0\0").unwrap();
    bytes[version..version + 4].fill(0);
    let input = portable.with_bytes(&bytes);
    write(input.pdb_path(), [&b"Microsoft C/C++ MSF 7.00\r\n\x1aDS"[..], &[0; 4096]].concat());
    input
        .enhance(&["--trace"])
        .exits_with(1)
        .says("Windows PDB")
        .says("DebugType")
        .says("portable");
    assert!(input.bytes() == bytes);
}
