//! Checks that the writer has kept sound code sound.

use rustc_hash::FxHashSet;
use weft_image::Remap;
use weft_model::{MethodId, Module, References, renumbers_code};

use crate::{Extent, Finding, Options, verify_methods};

/// The first error in `written` that `edited`, from which it was written, does not have in that place.
pub fn verify_written(
    edited: &Module,
    (written, remap): (&Module, &Remap),
    references: &dyn References,
    extent: Extent,
) -> Option<Finding> {
    let methods: Vec<MethodId> = match extent {
        Extent::All => edited.ids().collect(),
        Extent::Changed if renumbers_code(remap) => {
            edited.changed_methods().map(|(method, _)| method).collect()
        }
        // The bodies were written byte for byte as they were verified.
        Extent::Changed => return None,
    };
    let errors = |module, methods: &[MethodId]| {
        let verdict = verify_methods(module, methods, references, Options::default());
        verdict.findings.into_iter().filter(Finding::is_error)
    };
    let as_written: Vec<_> =
        methods.iter().map(|&method| remap.id(method)).filter(|it| !it.is_null()).collect();
    let mut found = errors(written, &as_written).peekable();
    found.peek()?;
    let known: FxHashSet<_> =
        errors(edited, &methods).map(|it| (remap.token(it.subject), it.offset)).collect();
    found.find(|it| !known.contains(&(it.subject, it.offset)))
}
