//! Edits a few declarations, and compares what the default mode finds with what a check of everything does.

use std::collections::BTreeSet;

use weft_model::Module;
use weft_verify::{Extent, Finding, verify_edit, verify_written};

use crate::mutate::Random;
use crate::{Scores, Subject, edits, rows};

const MOST_EDITS: usize = 3;

/// Structs that contain each other are each at fault, and the default mode need name only one of them.
const CYCLE: &str = "a value type cannot contain itself";

/// Returns how many of the mutants had an error.
pub fn run(subject: &Subject, count: usize, seed: u64, scores: &mut Scores) -> usize {
    // Its bodies are checked only in part, unless an edit reaches them.
    let mut guarded = subject.module.clone();
    edits::guard(&mut guarded, subject);
    let (mut random, mut faulty) = (Random(seed), 0);
    for _ in 0..count {
        let mut edited = [&subject.module, &guarded][random.below(2)].clone();
        let wanted = 1 + random.below(MOST_EDITS);
        let edits = std::iter::repeat_with(|| rows::mutate(&mut edited, &mut random));
        let description = edits.flatten().take(wanted).collect::<Vec<_>>().join(", and ");
        let [changed, all] = [Extent::Changed, Extent::All].map(|it| errors(subject, &edited, it));
        faulty += usize::from(!all.is_empty());
        if let Some(missed) = all.difference(&changed).next() {
            scores.note_weaker(subject, &format!("{description}: {missed}"));
        }
        let false_error = match all.is_empty() {
            true => changed.into_iter().next().or_else(|| error_once_written(subject, edited)),
            false => None,
        };
        if let Some(error) = false_error {
            scores.note_false_error(subject, &format!("{description}: {error}"));
        }
    }
    faulty
}

fn errors(subject: &Subject, edited: &Module, extent: Extent) -> BTreeSet<String> {
    let findings = verify_edit(&subject.module, edited, &subject.framework, extent).findings;
    let messages = findings.into_iter().filter(Finding::is_error).map(|it| it.diagnostic().message);
    messages.map(|it| if it.contains(CYCLE) { CYCLE.to_owned() } else { it }).collect()
}

/// `None` too if the edit is one that is refused before the verifier sees the file.
fn error_once_written(subject: &Subject, mut edited: Module) -> Option<String> {
    edited.finish_removals(&subject.framework).ok()?;
    let output = edited.write(None).ok()?;
    let written = Module::read(output.assembly.into()).ok()?;
    let findings =
        verify_written(&edited, (&written, &output.remap), &subject.framework, Extent::Changed);
    findings.first().map(|it| it.diagnostic().message)
}
