//! Verifies what is about to be written, and blames Weft only for what the input did not have.

use std::collections::HashMap;

use bytes::Bytes;
use camino::Utf8Path;
use weft_image::Remap;
use weft_model::{MethodId, Module, References, Severity, Token};

use super::findings::{self, Finding};
use crate::diagnostics::{self, Entry, Result, count, detail};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Changed,
    All,
    Off,
}

/// A module after its edits, and the bytes that it was written to.
pub(crate) struct Rewrite<'a> {
    pub path: &'a Utf8Path,
    pub edited: &'a Module,
    pub references: &'a dyn References,
    pub remap: &'a Remap,
    pub assembly: &'a Bytes,
    pub pdb: Option<&'a Bytes>,
}

impl Rewrite<'_> {
    pub fn verify(&self, mode: Mode) -> Result<Vec<Entry>> {
        if mode == Mode::Off {
            return Ok(vec![detail(self.path, "Verification is off.")]);
        }
        let output = self.read_back().map_err(|cause| {
            diagnostics::internal(format_args!(
                "its output for {} cannot be read back ({cause})",
                self.path
            ))
        })?;
        let editors: HashMap<Token, &str> = self
            .edited
            .changed_methods()
            .map(|(method, editor)| (method.token(), editor))
            .collect();
        let changed: Vec<_> =
            self.edited.changed_methods().map(|(method, _)| self.remap.id(method)).collect();
        let checked = findings::check(
            &output,
            self.references,
            (mode == Mode::Changed).then_some(&changed),
            false,
        );

        let (errors, others): (Vec<_>, Vec<_>) = checked.findings.into_iter().partition(is_error);
        let mut entries: Vec<_> =
            others.into_iter().map(|finding| finding.into_entry(self.path)).collect();
        let mut inherited = self.errors_of_input(mode, &errors)?;
        for mut finding in errors {
            let subject = self.remap.stable_token(finding.subject);
            let diagnostic = &mut finding.diagnostic;
            match inherited.get_mut(&(subject, diagnostic.code)) {
                Some(left @ 1..) => {
                    *left -= 1;
                    diagnostic.severity =
                        if mode == Mode::All { Severity::Info } else { Severity::Detail };
                    diagnostic.message += " The input already had this.";
                }
                _ => {
                    let cause =
                        editors.get(&subject).map(|editor| format!("the {editor} enhancer"));
                    diagnostic.message += &format!(
                        " The input did not have this; it comes from {}, and nothing was written.",
                        cause.as_deref().unwrap_or("Weft's edits")
                    );
                }
            }
            entries.push(finding.into_entry(self.path));
        }
        entries.push(detail(
            self.path,
            format!("Verified {}.", count(checked.methods, "method", "methods")),
        ));
        Ok(entries)
    }

    fn read_back(&self) -> weft_model::Result<Module> {
        let mut output = Module::read(self.assembly.clone())?;
        match self.pdb {
            Some(pdb) => output.image.load_symbols(pdb)?,
            None => drop(output.image.load_embedded_symbols()?),
        }
        Ok(output)
    }

    /// How many errors of each code each row of the input has. Only rows with errors now are looked at.
    fn errors_of_input(
        &self,
        mode: Mode,
        errors: &[Finding],
    ) -> Result<HashMap<(Token, weft_model::Code), usize>> {
        let mut counts = HashMap::new();
        if errors.is_empty() {
            return Ok(counts);
        }
        let input = Module::read(self.edited.image.file().clone());
        let input = input.map_err(|cause| diagnostics::of_image(self.path, &cause))?;
        let subjects = errors.iter().map(|finding| self.remap.stable_token(finding.subject));
        let mut methods: Vec<MethodId> =
            subjects.filter(|&it| input.contains(it)).filter_map(Token::id).collect();
        methods.sort_unstable();
        methods.dedup();
        let checked = findings::check(
            &input,
            self.references,
            (mode == Mode::Changed).then_some(&methods),
            false,
        );
        for finding in checked.findings.into_iter().filter(is_error) {
            *counts.entry((finding.subject, finding.diagnostic.code)).or_default() += 1;
        }
        Ok(counts)
    }
}

fn is_error(finding: &Finding) -> bool {
    finding.diagnostic.severity == Severity::Error
}
