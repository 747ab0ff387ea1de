//! The user's files. An enhancer reads them through the engine, and returns those that are to be written.

use camino::{Utf8Path, Utf8PathBuf};
use weft_model::{Bytes, Diagnostic, limits};

pub trait Files {
    /// Where a path of the settings leads.
    fn resolve(&self, path: &Utf8Path) -> Utf8PathBuf;

    /// The assembly as the compiler wrote it.
    fn input(&self) -> &Utf8Path;

    /// Where the enhanced assembly goes.
    fn output(&self) -> &Utf8Path;

    fn exists(&self, path: &Utf8Path) -> bool;

    /// A whole file of at most `limit` bytes. `what` names it, as in "the mapping".
    fn read(&self, path: &Utf8Path, what: &str, limit: u64) -> Result<Bytes, Diagnostic>;

    /// Reads a file that the text at `text` names. The error is a clause.
    fn read_beside(&self, text: &Utf8Path, name: &str) -> Result<Vec<u8>, String> {
        let bytes = self.read(&beside(text, name), "it", limits::FILE_SIZE).map_err(|error| {
            error.message.trim_start_matches("Cannot read it: ").trim_end_matches('.').to_owned()
        })?;
        Ok(bytes.into())
    }
}

/// The path of a file that the text at `text` names, perhaps with backslashes.
pub fn beside(text: &Utf8Path, name: &str) -> Utf8PathBuf {
    let folder = text.parent().filter(|folder| !folder.as_str().is_empty());
    folder.unwrap_or(Utf8Path::new(".")).join(name.replace('\\', "/"))
}

/// It is written together with the assembly, and only if that is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OutputFile {
    pub path: Utf8PathBuf,
    pub contents: Vec<u8>,
}

/// For work in memory: no file exists.
pub struct NoFiles;

impl Files for NoFiles {
    fn resolve(&self, path: &Utf8Path) -> Utf8PathBuf {
        path.to_owned()
    }

    fn input(&self) -> &Utf8Path {
        Utf8Path::new("")
    }

    fn output(&self) -> &Utf8Path {
        Utf8Path::new("")
    }

    fn exists(&self, _: &Utf8Path) -> bool {
        false
    }

    fn read(&self, _: &Utf8Path, what: &str, _: u64) -> Result<Bytes, Diagnostic> {
        Err(crate::codes::CANNOT_READ
            .error(format!("Cannot read {what}: the file does not exist.")))
    }
}
