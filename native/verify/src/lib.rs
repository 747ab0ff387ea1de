//! Checks what a runtime would check, and more, before it has to: metadata rules, the flow of types
//! through IL, and whether the symbols fit the code.

#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod body;
mod codes;
mod edit;
mod finding;
mod limits;
mod metadata;
mod run;
mod types;
mod written;

use weft_model::{MethodId, Module, References, Resolver};

pub use codes::{MISSING_REFERENCE, UNSAFE_CODE};
pub use finding::Finding;
use run::{Job, run, run_with_repeats};
pub use written::verify_written;

#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    /// Also report code that is legal but cannot be proved safe.
    pub strict: bool,
}

/// How much of an edited module to check.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// What the edit can have broken.
    Changed,
    All,
}

#[derive(Debug, Clone, Default)]
pub struct Verdict {
    /// In the same order on any number of threads.
    pub findings: Vec<Finding>,
    /// How many bodies were checked.
    pub methods: usize,
}

/// Checks a module as it was read.
pub fn verify(module: &Module, references: &dyn References, options: Options) -> Verdict {
    let mut jobs = Job::all(module);
    jobs.push(Job::SortOrder);
    let mut verdict = run(Resolver::new(module, references), &jobs, options);
    verdict.findings.iter_mut().for_each(Finding::pardon_if_unused);
    verdict
}

/// Checks some bodies and their symbols.
pub fn verify_methods(
    module: &Module,
    methods: &[MethodId],
    references: &dyn References,
    options: Options,
) -> Verdict {
    let jobs: Vec<Job> = methods.iter().copied().map(Job::Body).collect();
    run(Resolver::new(module, references), &jobs, options)
}

/// Checks a module that was made by editing `input`, and leaves out the errors that `input` already had.
pub fn verify_edit(
    input: &Module,
    edited: &Module,
    references: &dyn References,
    extent: Extent,
) -> Verdict {
    let changed = (extent == Extent::Changed).then(|| edit::jobs(input, edited)).flatten();
    let jobs = changed.unwrap_or_else(|| Job::all(edited));
    let resolver = Resolver::new(edited, references);
    let mut verdict = run(resolver, &jobs, Options::default());
    if verdict.findings.iter().any(Finding::is_error) {
        // A bad reference whose last user is gone is now reported by itself, and is no more new for that.
        let old = run_with_repeats(Resolver::new(input, references), &jobs, Options::default());
        edit::drop_inherited(input, resolver, &mut verdict.findings, &old.findings);
        edit::blame(edited, &mut verdict.findings);
    }
    verdict
}
