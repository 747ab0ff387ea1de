//! Finished files that wait for their signatures and their commit.

use std::collections::VecDeque;

use camino::Utf8PathBuf;
use weft_image::Pieces;
use weft_image::strong_name::{PublicKey, UnsignedImage};
use weft_toolkit::OutputFile;

use super::PendingSignature;
use crate::commit::{Commit, Output};
use crate::diagnostics::{self, Entry, Result, detail, error};
use crate::signing::Signer;
use crate::{Report, codes};

pub(super) struct Draft {
    commit: Commit,
    signer: Option<Signer>,
    /// What the host has yet to sign, each with its place among the outputs.
    unsigned: VecDeque<(usize, UnsignedImage)>,
    /// What becomes true with the commit.
    pub notes: Vec<Entry>,
    /// A file that only tools read, and so does not count as written. It is left alone if it stays the same.
    pub aside: Option<OutputFile>,
    summary: String,
}

impl Draft {
    pub fn new(summary: String, signer: Option<Signer>, keep_timestamps: bool) -> Self {
        let commit = Commit { outputs: Vec::new(), keep_timestamps };
        Self { commit, signer, unsigned: VecDeque::new(), notes: Vec::new(), aside: None, summary }
    }

    /// Files are put in place in the order in which they are added.
    pub fn add(&mut self, path: Utf8PathBuf, source: Utf8PathBuf, bytes: impl Into<Pieces>) {
        self.commit.outputs.push(Output { path, bytes: bytes.into(), source: Some(source) });
    }

    /// Adds a file that is not made from another.
    pub fn add_new(&mut self, path: Utf8PathBuf, bytes: impl Into<Pieces>) {
        self.commit.outputs.push(Output { path, bytes: bytes.into(), source: None });
    }

    /// Adds an assembly, which is to be signed if there is a `key` that the signature must fit.
    pub fn add_assembly(
        &mut self,
        path: Utf8PathBuf,
        source: Utf8PathBuf,
        bytes: Pieces,
        key: Option<PublicKey>,
    ) -> Result<()> {
        let Some(key) = key else {
            self.add(path, source, bytes);
            return Ok(());
        };
        let image = UnsignedImage::new(bytes, &key)
            .map_err(|cause| diagnostics::of_image(&source, &cause))?;
        let bytes = match &self.signer {
            Some(Signer::Key(key)) => key.sign(image)?,
            _ => {
                self.unsigned.push_back((self.commit.outputs.len(), image));
                Pieces::default()
            }
        };
        self.add(path, source, bytes);
        Ok(())
    }

    fn container(&self) -> &str {
        match &self.signer {
            Some(Signer::Container(name)) => name,
            _ => "",
        }
    }

    pub fn pending_signature(&self) -> Option<PendingSignature<'_>> {
        let (_, image) = self.unsigned.front()?;
        let algorithm = image.algorithm() as u32;
        Some(PendingSignature { container: self.container(), algorithm, digest: image.digest() })
    }

    pub fn sign(&mut self, signature: &[u8]) -> Result<()> {
        let pending = self.unsigned.pop_front();
        let (index, image) =
            pending.ok_or_else(|| diagnostics::internal("no signature is pending"))?;
        let signed = image.sign(signature).map_err(|cause| {
            let message = format!(
                "The key container '{}' holds another key: {cause}. Use the key that it was compiled with.",
                self.container()
            );
            error(codes::KEY_MISMATCH, &self.commit.outputs[index].path, message)
        })?;
        self.commit.outputs[index].bytes = signed;
        Ok(())
    }

    /// Returns the summary.
    pub fn commit(self, report: &mut Report) -> Result<String> {
        if let Some(&(index, _)) = self.unsigned.front() {
            let message = format!(
                "The key is in the key container '{}', which only a build on Windows can use. \
                 Sign with an .snk file, or use public signing.",
                self.container()
            );
            return Err(error(codes::KEY_CONTAINER, &self.commit.outputs[index].path, message));
        }
        let is_new = |it: &OutputFile| !std::fs::read(&it.path).is_ok_and(|old| old == it.contents);
        if let Some(OutputFile { path, contents }) = self.aside.filter(is_new) {
            let outputs = vec![Output { path, bytes: contents.into(), source: None }];
            Commit { outputs, keep_timestamps: false }.run(&mut false)?;
        }
        self.commit.run(&mut report.written)?;
        report.extend(self.notes);
        let written =
            |output: &Output| detail(&output.path, format!("Wrote {} bytes.", output.bytes.len()));
        report.extend(self.commit.outputs.iter().map(written));
        Ok(self.summary)
    }
}
