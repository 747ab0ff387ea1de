//! Verifies what is about to be written. Only what the input did not have stops it.

use camino::Utf8Path;
use weft_image::{Pieces, Remap};
use weft_model::{Module, References};
use weft_verify::{Extent, Finding, Options};

use crate::diagnostics::{self, Entry, Level, Result, count, detail};

/// A module before and after its edits.
pub(crate) struct Rewrite<'a> {
    pub path: &'a Utf8Path,
    pub original: &'a Module,
    pub edited: &'a Module,
    pub references: &'a dyn References,
    pub extent: Extent,
}

impl Rewrite<'_> {
    pub fn verify(&self) -> Vec<Entry> {
        let verdict =
            weft_verify::verify_edit(self.original, self.edited, self.references, self.extent);
        let mut text = format!("Verified {}.", count(verdict.work.methods, "method", "methods"));
        if let in_part @ 1.. = verdict.work.methods_in_part {
            text +=
                &format!(" In {in_part}, the compiler's code was unchanged and needed no check.");
        }
        let done = detail(self.path, text);
        verdict
            .findings
            .into_iter()
            .map(|it| Entry::of_finding(self.path, it))
            .chain([done])
            .collect()
    }

    /// The edits are sound, so any further error in the bytes is the writer's.
    pub fn verify_bytes(
        &self,
        remap: &Remap,
        assembly: &Pieces,
        pdb: Option<&Pieces>,
    ) -> Result<()> {
        let fault = match read_back(assembly, pdb) {
            Ok(output) => weft_verify::verify_written(
                self.edited,
                (&output, remap),
                self.references,
                self.extent,
            )
            .first()
            .map(|finding| finding.diagnostic().message),
            Err(cause) => Some(cause.to_string()),
        };
        fault.map_or(Ok(()), |cause| {
            Err(diagnostics::internal(format_args!(
                "what it would write for {} is not valid ({cause})",
                self.path
            )))
        })
    }
}

/// What is wrong with the input itself. These are warnings, since Weft makes nothing worse by going on.
pub(crate) fn findings_of_input(
    path: &Utf8Path,
    input: &Module,
    references: &dyn References,
) -> Vec<Entry> {
    let verdict = weft_verify::verify(input, references, Options::default());
    let as_warning = |finding: Finding| {
        let mut entry = Entry::of_finding(path, finding);
        if entry.severity == Level::Error {
            entry.message += " The assembly had this before Weft ran: look at the compiler, or at a \
                              rewriter that runs earlier.";
        }
        entry.into_warning()
    };
    let methods = count(verdict.work.methods, "method", "methods");
    let done = detail(path, format!("Verified {methods} of the input."));
    verdict.findings.into_iter().map(as_warning).chain([done]).collect()
}

fn read_back(assembly: &Pieces, pdb: Option<&Pieces>) -> weft_model::Result<Module> {
    let mut output = Module::read_pieces(assembly.clone())?;
    match pdb {
        Some(pdb) => output.image.load_symbols_from_pieces(pdb)?,
        None => drop(output.image.load_embedded_symbols()?),
    }
    Ok(output)
}
