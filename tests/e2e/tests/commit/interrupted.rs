//! Spoils each write, flush and rename of a run in turn.

use camino::Utf8PathBuf;
use weft_e2e::{Run, Scratch, c_compiler, read, repository, require, weft};

use crate::{contents, program};

/// Two files, each written, flushed and renamed.
const STEPS: u32 = 6;

fn build_faults(folder: &Scratch) -> Utf8PathBuf {
    let library = folder.join("faults.so");
    let source = repository().join("tests/e2e/tests/commit/faults.c");
    c_compiler().args(["-shared", source.as_str(), "-o", library.as_str(), "-ldl"]).run().success();
    library
}

fn spoil_each_step(kills: bool) {
    let tools = Scratch::new();
    let faults = build_faults(&tools);
    let old = program();
    let new = old.enhanced(&["--trace"]);
    let mut mixed_states = 0;
    for step in 1..=STEPS + 1 {
        let copy = old.copy();
        let mut command = weft();
        command.arg("enhance").arg(copy.path()).arg("--trace");
        command.env("LD_PRELOAD", &faults).env("FAULT_AT", step.to_string());
        let ran = command.envs(kills.then_some(("FAULT_KILLS", "1"))).run();
        match (step > STEPS, kills) {
            (true, _) => drop(ran.success()),
            (false, true) => assert_eq!(ran.code, None, "{ran}"),
            (false, false) => drop(ran.exits_with(1).says("WEFT0020").says("No space left")),
        }

        let (assembly, pdb) = (copy.bytes(), read(copy.pdb_path()));
        assert!(assembly == old.bytes() || assembly == new.bytes(), "step {step}");
        assert!(pdb == read(old.pdb_path()) || pdb == read(new.pdb_path()), "step {step}");
        if !kills && assembly == old.bytes() {
            assert!(contents(copy.folder()) == contents(old.folder()), "step {step} left files");
        }

        let second = copy.enhance(&["--trace"]).success();
        if assembly == new.bytes() && pdb != read(new.pdb_path()) {
            mixed_states += 1;
            second.says("WEFT0021");
        }
        assert!(contents(copy.folder()) == contents(new.folder()), "after step {step}");
    }
    assert_eq!(mixed_states, 1, "only a stop between the two renames splits the pair");
}

#[test]
fn a_kill_at_any_step_is_made_good_by_the_next_run() {
    require!(Dotnet);
    spoil_each_step(true);
}

#[test]
fn a_full_disk_at_any_step_is_reported_and_made_good_by_the_next_run() {
    require!(Dotnet);
    spoil_each_step(false);
}
