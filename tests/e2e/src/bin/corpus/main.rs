//! Enhances, verifies and judges every assembly of the corpus. `docs/testing.md` explains it.

mod ledger;

use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};

use camino::{Utf8Path, Utf8PathBuf};
use clap::{Parser, ValueEnum};
use ledger::Ledger;
use rayon::prelude::*;
use weft_e2e::corpus::{self, Outcome, Pass};
use weft_e2e::{Change, Scratch, Verdict, count_old_errors, read, target_folder};

/// Enhances, verifies and judges every managed assembly of the .NET SDKs and of Mono.
#[derive(Parser)]
struct Arguments {
    #[arg(default_values = ["rewrite", "trace"])]
    modes: Vec<Mode>,
    /// Take only the files whose path contains this.
    #[arg(long, value_name = "TEXT", default_value = "")]
    only: String,
    /// Skip the JIT, which takes most of the time.
    #[arg(long)]
    no_jit: bool,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Mode {
    Rewrite,
    Trace,
    Obfuscate,
    ConfigureAwait,
    NullGuard,
    PropertyChanged,
    /// The first three of those at once, so that the JIT has each method only once.
    AddIns,
}

const CONFIGURE_AWAIT: &str = "--set=ConfigureAwait.ContinueOnCapturedContext=false";

impl Mode {
    fn pass(self, jit: bool) -> Pass<'static> {
        let (flags, change): (&[&str], _) = match self {
            Self::Rewrite => (&["--rewrite"], Change::None),
            Self::Trace => (&["--trace"], Change::Trace),
            Self::Obfuscate => (&["--obfuscate"], Change::Rename),
            Self::ConfigureAwait => (&["--enable=ConfigureAwait", CONFIGURE_AWAIT], Change::Any),
            Self::NullGuard => (&["--enable=NullGuard"], Change::Any),
            Self::PropertyChanged => (&["--enable=PropertyChanged"], Change::Any),
            Self::AddIns => (
                &[
                    "--enable=PropertyChanged",
                    "--enable=NullGuard",
                    "--enable=ConfigureAwait",
                    CONFIGURE_AWAIT,
                ],
                Change::Any,
            ),
        };
        Pass { flags, change, jit }
    }
}

#[derive(Default)]
struct Totals {
    passed: usize,
    /// Those that passed because Weft had nothing to do.
    unchanged: usize,
    refused: usize,
    failed: usize,
    verdict: Verdict,
    errors_before: usize,
    errors_after: usize,
}

impl Totals {
    fn plus(mut self, other: Self) -> Self {
        self.passed += other.passed;
        self.unchanged += other.unchanged;
        self.refused += other.refused;
        self.failed += other.failed;
        self.verdict.add(&other.verdict);
        self.errors_before += other.errors_before;
        self.errors_after += other.errors_after;
        self
    }
}

fn main() -> ExitCode {
    let Arguments { modes, only, no_jit } = Arguments::parse();
    let mut all = corpus::all();
    all.retain(|file| file.as_str().contains(&only));
    let files = corpus::distinct(&all);
    println!("{} assemblies, {} of them distinct", all.len(), files.len());

    let ledger = Ledger::open(&target_folder().join("corpus-verdicts.jsonl"));
    let mut has_failed = files.is_empty();
    for mode in modes {
        let totals = run(mode.pass(!no_jit), &files, &ledger);
        let Totals { passed, unchanged, refused, failed, verdict, errors_before, errors_after } =
            totals;
        let Verdict { bodies, wrapped, instructions, positions, compiled, never_compiled, .. } =
            verdict;
        println!(
            "{mode:?}: {passed} passed ({unchanged} unchanged), {refused} refused as listed, {failed} failed
  {bodies} bodies, {wrapped} traced; {instructions} instructions, {positions} with a source position
  the JIT compiled {compiled} methods, and {never_compiled} neither before nor after
  weft verify found {errors_before} errors before and {errors_after} after"
        );
        has_failed |= failed > 0;
    }
    ExitCode::from(u8::from(has_failed))
}

fn run(pass: Pass, files: &[Utf8PathBuf], ledger: &Ledger) -> Totals {
    let done = AtomicUsize::new(0);
    let examine = |file: &Utf8PathBuf| {
        let totals = examine(pass, file, ledger).unwrap_or_else(|fault| {
            println!("FAILED {} {file}\n{fault}", pass.flags[0]);
            Totals { failed: 1, ..Totals::default() }
        });
        let done = done.fetch_add(1, Ordering::Relaxed) + 1;
        if done.is_multiple_of(250) {
            eprintln!("{}: {done} of {}", pass.flags[0], files.len());
        }
        totals
    };
    files.par_iter().with_max_len(1).map(examine).reduce(Totals::default, Totals::plus)
}

fn examine(pass: Pass, file: &Utf8Path, ledger: &Ledger) -> Result<Totals, String> {
    let folder = Scratch::new();
    let case = match pass.enhance(file, &folder) {
        Ok(case) => case,
        Err(Outcome::Refused(message)) if is_listed(pass.flags[0], file, &message) => {
            print!("refused {} {message}", pass.flags[0]);
            return Ok(Totals { refused: 1, ..Totals::default() });
        }
        Err(outcome) => return Err(format!("{outcome:?}")),
    };
    if read(&case.after) == read(file) {
        return Ok(Totals { passed: 1, unchanged: 1, ..Totals::default() });
    }
    let verdict = ledger.verdict(&case);
    if !verdict.faults.is_empty() {
        return Err(verdict.faults.join("\n"));
    }
    let [errors_before, errors_after] = count_old_errors(&case)?;
    Ok(Totals { passed: 1, verdict, errors_before, errors_after, ..Totals::default() })
}

/// Whether `tests/fixtures/corpus-refusals.txt` expects this refusal.
fn is_listed(flag: &str, file: &Utf8Path, message: &str) -> bool {
    include_str!("../../../../fixtures/corpus-refusals.txt").lines().any(|line| {
        matches!(line.splitn(3, ' ').collect::<Vec<_>>()[..], [listed_flag, path, cause]
            if listed_flag == flag && file.ends_with(path) && message.contains(cause))
    })
}
