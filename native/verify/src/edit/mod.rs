//! What an edit can have broken, and which findings it is to blame for.

mod alignment;
mod changes;
mod inherited;
mod moves;
mod reach;
mod token_set;

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::{Id, Module, Row, Token};

pub(crate) use inherited::drop_inherited;
pub(crate) use reach::Plan;

use crate::{Finding, Job};

/// The rows of `R` that the journal names, each with what it was and what it is.
fn changed_rows<'a, R: Row>(
    input: &'a Module,
    edited: &'a Module,
) -> impl Iterator<Item = (Id<R>, Option<R>, Option<R>)> {
    edited.edits(R::TABLE).filter_map(move |(token, _)| {
        let id = token.id::<R>()?;
        let [before, after] =
            [input, edited].map(|module| module.contains(id.token()).then(|| module.get(id)));
        Some((id, before, after))
    })
}

/// Those of the jobs that can show the input to have had one of the errors.
pub(crate) fn jobs_for_excuses(input: &Module, jobs: &[Job], findings: &[Finding]) -> Vec<Job> {
    let faulty: FxHashSet<Token> =
        findings.iter().filter(|it| it.is_error()).map(|it| it.subject).collect();
    // An added method can have taken over the body of any other.
    let may_have_moved = faulty.iter().any(|&it| !input.contains(it));
    let needed = jobs.iter().filter_map(|&job| match job {
        Job::Body(method) | Job::Rewritten(method) => {
            (may_have_moved || faulty.contains(&method.token())).then_some(Job::Body(method))
        }
        _ => Some(job),
    });
    needed.collect()
}

/// Names the enhancer behind each finding about a body that was set, or about that method's type.
pub(crate) fn blame(edited: &Module, findings: &mut [Finding]) {
    let mut editors: FxHashMap<Token, Option<&'static str>> = FxHashMap::default();
    for (method, editor) in edited.changed_methods().filter(|(_, editor)| !editor.is_empty()) {
        editors.insert(method.token(), Some(editor));
        // Where several enhancers worked on a type, none can be singled out.
        let shared = editors.entry(edited.declaring_type(method).token()).or_insert(Some(editor));
        *shared = shared.filter(|&other| other == editor);
    }
    for finding in findings {
        finding.enhancer = editors.get(&finding.subject).copied().flatten();
    }
}
