//! Custom enhancers beside Mono.Cecil, on the C# compiler's assembly.

use super::measure::{self, Cost};
use super::{Bench, roslyn};
use crate::process::Run;
use anyhow::Result;
use std::fmt::Write;
use std::process::Command;

/// The JIT needs several runs to reach its best code.
const RUNS: usize = 10;
const WORK: [(&str, &str); 2] =
    [("read", "Reading every instruction"), ("manual", "The manual's trace, which Weft verifies")];

pub fn compare(bench: &Bench) -> Result<String> {
    let (input, program) = (roslyn::input(bench)?, bench.build_program("Authoring")?);
    let mut table = "| Work | Mono.Cecil | Weft | Faster | Cecil's peak memory | Weft's |\n\
                     |---|--:|--:|--:|--:|--:|\n"
        .to_owned();
    for (work, name) in WORK {
        let cecil = cost(work, |runs| bench.cecil(&input, runs))?;
        let weft = cost(work, |runs| {
            let mut weft = bench.dotnet.dotnet()?;
            weft.args([&program, &input, &bench.folder.join("by-weft.dll")]).arg(runs.to_string());
            Ok(weft)
        })?;
        writeln!(
            table,
            "| {name} | {:.0} ms | {:.0} ms | {:.1}× | {:.0} MB | {:.0} MB |",
            cecil.milliseconds,
            weft.milliseconds,
            cecil.milliseconds / weft.milliseconds,
            cecil.megabytes,
            weft.megabytes
        )?;
    }
    Ok(table)
}

/// The best of the runs in one process, and the memory of a process that makes one.
fn cost(work: &str, program: impl Fn(usize) -> Result<Command>) -> Result<Cost> {
    Ok(Cost {
        milliseconds: measure::least_printed(&program(RUNS)?.arg(work).read()?)?,
        megabytes: measure::peak_megabytes(program(1)?.arg(work))?,
    })
}
