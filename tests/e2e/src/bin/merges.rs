//! Merges assemblies of the corpus with their references. `docs/testing.md` explains it.

use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};

use camino::Utf8PathBuf;
use clap::Parser;
use weft_e2e::{Verdict, corpus, merging};

#[derive(Parser)]
struct Arguments {
    /// How many assemblies to take, evenly spread. About one in ten has no library that can be merged.
    #[arg(long, default_value_t = 250)]
    count: usize,
    /// How many kilobytes each may have together with its libraries.
    #[arg(long, default_value_t = 1500)]
    largest: u64,
    /// Assemblies to take instead.
    files: Vec<Utf8PathBuf>,
}

fn main() -> ExitCode {
    let Arguments { count, largest, mut files } = Arguments::parse();
    if files.is_empty() {
        files = merging::with_libraries(&corpus::spread(usize::MAX), count, largest << 10);
    }
    let (merges, libraries) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let total = merging::judge_merges(&files, |file, count, verdict| {
        merges.fetch_add(usize::from(count > 0), Ordering::Relaxed);
        libraries.fetch_add(count, Ordering::Relaxed);
        match &verdict.faults[..] {
            [] => println!("{file}: {count} libraries, {} methods compiled", verdict.compiled),
            faults => println!("FAILED {file}\n{}", faults.join("\n")),
        }
    });
    let Verdict { bodies, positions, compiled, faults, .. } = total;
    println!(
        "{} assemblies, {} of them merged with {} libraries: {bodies} bodies, {positions} source positions, \
         {compiled} methods compiled, {} faults",
        files.len(),
        merges.into_inner(),
        libraries.into_inner(),
        faults.len()
    );
    ExitCode::from(u8::from(!faults.is_empty()))
}
