//! Copies assemblies of the corpus into empty modules, with the cloner. `docs/testing.md` explains it.

use std::process::ExitCode;

use camino::Utf8PathBuf;
use clap::Parser;
use weft_e2e::{Verdict, cloning, corpus};

#[derive(Parser)]
struct Arguments {
    /// How many assemblies to take, evenly spread.
    #[arg(long, default_value_t = 150)]
    count: usize,
    /// Assemblies to take instead.
    files: Vec<Utf8PathBuf>,
}

fn main() -> ExitCode {
    let Arguments { count, mut files } = Arguments::parse();
    if files.is_empty() {
        files = corpus::spread(count);
    }
    let total = cloning::judge_copies(&files, |file, verdict| {
        if !verdict.faults.is_empty() {
            println!("FAILED {file}\n{}", verdict.faults.join("\n"));
        }
    });
    let Verdict { bodies, positions, compiled, faults, .. } = total;
    println!(
        "{} assemblies, {bodies} bodies, {positions} source positions, {compiled} methods compiled: {} faults",
        files.len(),
        faults.len()
    );
    ExitCode::from(u8::from(!faults.is_empty()))
}
