//! Disassembles and reassembles 300 assemblies of the corpus. `docs/testing.md` explains it.

use std::process::ExitCode;

use weft_e2e::{corpus, round_trips};

const SAMPLE: usize = 300;

fn main() -> ExitCode {
    let total = round_trips(&corpus::spread(SAMPLE), |file, verdict| {
        if !verdict.faults.is_empty() {
            println!("FAILED {file}\n{}", verdict.faults.join("\n"));
        }
    });
    let (bodies, instructions, faults) = (total.bodies, total.instructions, total.faults.len());
    println!("{SAMPLE} assemblies, {bodies} bodies, {instructions} instructions: {faults} faults");
    ExitCode::from(u8::from(faults > 0))
}
