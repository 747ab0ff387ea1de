//! Checks what a runtime would check, and more, before it has to: metadata rules, the flow of types
//! through IL, and whether the symbols fit the code.

#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod body;
mod codes;
mod copied_types;
mod copies;
mod edit;
mod finding;
mod limits;
mod metadata;
mod run;
mod stops;
mod types;
mod written;

use weft_model::{MethodId, Module, References, Resolver};

pub use codes::{MISSING_REFERENCE, UNSAFE_CODE};
pub use copies::{Source, verify_copies};
use edit::Plan;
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
    pub work: Work,
}

/// What a check took.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Work {
    /// The bodies that were checked.
    pub methods: usize,
    /// Those of them that had kept their original code, so that only what is around it was decoded.
    pub methods_in_part: usize,
    /// The instructions that were decoded and checked.
    pub instructions: usize,
    /// The types whose declarations were checked.
    pub types: usize,
    /// The bodies whose bytes were searched for a token that has changed its meaning.
    pub searched: usize,
}

/// Checks a module as it was read.
pub fn verify(module: &Module, references: &dyn References, options: Options) -> Verdict {
    let mut jobs = Job::all(module);
    jobs.push(Job::SortOrder);
    let mut verdict = run(Resolver::new(module, references), None, &jobs, options);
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
    run(Resolver::new(module, references), None, &jobs, options)
}

/// Checks a module that was made by editing `input`, and leaves out the errors that `input` already had.
pub fn verify_edit(
    input: &Module,
    edited: &Module,
    references: &dyn References,
    extent: Extent,
) -> Verdict {
    let Plan { jobs, searched } = match extent {
        Extent::Changed => Plan::for_edit(input, edited),
        Extent::All => Plan::for_all(edited),
    };
    let (resolver, options) = (Resolver::new(edited, references), Options::default());
    let mut verdict = run(resolver, Some(input), &jobs, options);
    verdict.work.searched = searched;
    if verdict.findings.iter().any(Finding::is_error) {
        let jobs = edit::jobs_for_excuses(input, &jobs, &verdict.findings);
        // A bad reference whose last user is gone is now reported by itself, and is no more new for that.
        let old = run_with_repeats(Resolver::new(input, references), None, &jobs, options);
        edit::drop_inherited(input, resolver, &mut verdict.findings, &old.findings);
        edit::blame(edited, &mut verdict.findings);
    }
    verdict
}
