//! Input past a limit, with a cycle or with a false count gets a clear refusal, and the file stays as it was.

use std::fs::File;

use weft_e2e::{Assembly, Compile, Ran, Run, Tool, forge, newest_version_in, read, require, weft};

#[track_caller]
fn is_refused(input: &Assembly, cause: &str) -> Ran {
    let before = input.bytes();
    let ran = input.enhance(&["--trace=console", "--public-sign", "--verify", "all"]).exits_with(1);
    let ran = ran.says("error WEFT").says(input.file_name()).says(cause);
    assert!(!ran.stderr.contains("panic") && ran.stderr.len() < 4_000, "{ran}");
    assert!(input.bytes() == before, "the input changed");
    ran
}

fn forged(kind: &str, size: u32) -> Assembly {
    Assembly::from_bytes("Forged.dll", &forge(&[kind, &size.to_string()]))
}

/// A copy with a number written at some distance from a marker.
fn patched(input: &Assembly, marker: &[u8], distance: usize, number: u32) -> Assembly {
    let mut bytes = input.bytes();
    let at = bytes.windows(marker.len()).position(|window| window == marker).unwrap() + distance;
    bytes[at..at + 4].copy_from_slice(&number.to_le_bytes());
    input.with_bytes(&bytes)
}

#[test]
fn mixed_mode() {
    require!(Dotnet);
    let input = forged("mixed-mode", 0);
    is_refused(&input, "mixed-mode").says("error WEFT0014");
    let text = weft().arg("dasm").arg(input.path()).run().success();
    text.says("warning WEFT5010: The text holds only the managed part");
}

#[test]
fn tracing_the_core_library() {
    require!(Dotnet);
    let runtime =
        newest_version_in(&Tool::Dotnet.folder().join("shared/Microsoft.NETCore.App"), 10).unwrap();
    let name = "System.Private.CoreLib.dll";
    is_refused(&Assembly::from_bytes(name, &read(runtime.join(name))), "core library")
        .says("error WEFT3005");
}

#[test]
fn a_file_past_the_size_limit() {
    require!(Dotnet);
    let input = forged("types", 2);
    File::options().write(true).open(input.path()).unwrap().set_len(3 << 30).unwrap();
    input.enhance(&["--trace"]).exits_with(1).says("Forged.dll").says("limit");
}

#[test]
fn deep_nesting_but_not_what_programs_use() {
    require!(Dotnet);
    for kind in ["nested-signature", "nested-types"] {
        forged(kind, 30).enhanced(&["--trace=console", "--verify", "all"]).run().exits_with(42);
        is_refused(&forged(kind, 60_000), "nest");
    }
}

#[test]
fn cycles_in_nesting() {
    require!(Dotnet);
    for length in [1, 3] {
        is_refused(&forged("nesting-cycle", length), "cycle");
        is_refused(&forged("scope-cycle", length), "cycle");
    }
}

#[test]
fn cycles_that_tracing_does_not_follow_are_left_to_the_verifier() {
    require!(Dotnet);
    for (kind, length) in
        [("base-type-cycle", 1), ("base-type-cycle", 3), ("specification-cycle", 1)]
    {
        let traced = forged(kind, length).enhanced(&["--trace=console", "--verify", "all"]);
        weft().arg("verify").arg(traced.path()).run().exits_with(1).says("error WEFT");
    }
}

#[test]
fn false_counts() {
    require!(Dotnet);
    is_refused(&forged("switch-count", i32::MAX as u32), "Liar::Get: IL_0001")
        .says("error WEFT0013");
    is_refused(&forged("argument-count", 0x1FFF_FFFF), "only 0 are left");

    let input = forged("types", 2);
    let (metadata_root, tables) = (b"BSJB", b"\0\0\0\0\x02\0\0\x01");
    is_refused(&patched(&input, metadata_root, 12, u32::MAX), "root: 4294967295 bytes");
    is_refused(&patched(&input, metadata_root, 28, 0xFFFF_0000), "runs past the end");
    for rows in [0x00FF_FFFF, u32::MAX] {
        is_refused(&patched(&input, tables, 28, rows), &format!("TypeRef claims {rows} rows"));
    }
}

#[test]
fn an_embedded_pdb_that_lies_about_its_size() {
    require!(Dotnet);
    let input = Compile::fixture("formats/Classic.cs").flag("-debug:embedded").build();
    for size in [u32::MAX, 100_000_000, 16] {
        is_refused(&patched(&input, b"MPDB", 4, size), "PDB");
    }
}

#[test]
fn a_full_string_heap_but_only_when_strings_are_added() {
    require!(Dotnet);
    let input = forged("user-string-heap", 1 << 24);
    input.enhanced(&["--rewrite"]).run().exits_with(42);
    is_refused(&input, "string");
}
