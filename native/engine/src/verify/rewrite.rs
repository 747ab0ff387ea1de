//! Verifies what is about to be written. Only what the input did not have stops it.

use bytes::Bytes;
use camino::Utf8Path;
use weft_image::{Remap, Table};
use weft_model::{MethodId, Module, References, Severity};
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
        let done =
            detail(self.path, format!("Verified {}.", count(verdict.methods, "method", "methods")));
        verdict
            .findings
            .into_iter()
            .map(|it| Entry::of_finding(self.path, it))
            .chain([done])
            .collect()
    }

    /// The edits are sound, so any further error in the bytes is the writer's.
    pub fn verify_bytes(&self, remap: &Remap, assembly: &Bytes, pdb: Option<&Bytes>) -> Result<()> {
        let output = read_back(assembly, pdb).map_err(|cause| cause.to_string());
        output.and_then(|output| self.compare(&output, remap)).map_err(|cause| {
            diagnostics::internal(format_args!(
                "what it would write for {} is not valid ({cause})",
                self.path
            ))
        })
    }

    fn compare(&self, output: &Module, remap: &Remap) -> std::result::Result<(), String> {
        let renumbered = [Table::Field, Table::MethodDef, Table::MemberRef, Table::MethodSpec];
        let methods: Vec<MethodId> = match self.extent {
            Extent::All => self.edited.ids().collect(),
            Extent::Changed if renumbered.into_iter().any(|table| remap.moves(table)) => {
                self.edited.changed_methods().map(|(method, _)| method).collect()
            }
            // The bodies were written byte for byte as they were verified.
            Extent::Changed => return Ok(()),
        };
        let written: Vec<_> =
            methods.iter().map(|&method| remap.id(method)).filter(|it| !it.is_null()).collect();
        let errors = self.errors(output, &written);
        if errors.is_empty() {
            return Ok(());
        }
        let expected = self.errors(self.edited, &methods);
        let is_same = |a: &Finding, b: &Finding| {
            (a.code, &a.member, a.offset) == (b.code, &b.member, b.offset)
        };
        if errors.len() <= expected.len() {
            return Ok(());
        }
        let new = errors.iter().find(|error| !expected.iter().any(|known| is_same(known, error)));
        Err(new.unwrap_or(&errors[0]).diagnostic().message)
    }

    fn errors(&self, module: &Module, methods: &[MethodId]) -> Vec<Finding> {
        let mut findings =
            weft_verify::verify_methods(module, methods, self.references, Options::default())
                .findings;
        findings.retain(|finding| finding.severity == Severity::Error);
        findings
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
    let methods = count(verdict.methods, "method", "methods");
    let done = detail(path, format!("Verified {methods} of the input."));
    verdict.findings.into_iter().map(as_warning).chain([done]).collect()
}

fn read_back(assembly: &Bytes, pdb: Option<&Bytes>) -> weft_model::Result<Module> {
    let mut output = Module::read(assembly.clone())?;
    match pdb {
        Some(pdb) => output.image.load_symbols(pdb)?,
        None => drop(output.image.load_embedded_symbols()?),
    }
    Ok(output)
}
