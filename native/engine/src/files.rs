//! Reading the user's files.

use std::fs::{self, File};
use std::io::{self, Read};

use bytes::Bytes;
use camino::{Utf8Path, Utf8PathBuf};
use weft_model::{Diagnostic, Location};
use weft_syntax::text::{self, NOT_TEXT};
use weft_toolkit::Files;

use crate::codes;
use crate::diagnostics::{Entry, Result, error};

/// What relative paths in a request start from.
#[derive(Debug, Clone, Default)]
pub(crate) struct Base(pub Option<Utf8PathBuf>);

impl Base {
    pub fn join(&self, path: &Utf8Path) -> Utf8PathBuf {
        self.0.as_ref().map_or_else(|| path.to_owned(), |base| base.join(path))
    }
}

/// The files as enhancers see them.
#[derive(Default)]
pub(crate) struct Disk {
    pub base: Base,
    pub input: Utf8PathBuf,
    pub output: Utf8PathBuf,
}

impl Files for Disk {
    fn resolve(&self, path: &Utf8Path) -> Utf8PathBuf {
        self.base.join(path)
    }

    fn input(&self) -> &Utf8Path {
        &self.input
    }

    fn output(&self) -> &Utf8Path {
        &self.output
    }

    fn exists(&self, path: &Utf8Path) -> bool {
        path.exists()
    }

    fn read(
        &self,
        path: &Utf8Path,
        what: &str,
        limit: u64,
    ) -> std::result::Result<Bytes, Diagnostic> {
        load(path, what, limit).map_err(|error| error.at(Some(Location::of_file(path.as_str()))))
    }
}

/// Reads a whole file of at most `limit` bytes. `what` names it, as in "the key file".
pub(crate) fn read(path: &Utf8Path, what: &str, limit: u64) -> Result<Bytes> {
    load(path, what, limit).map_err(|error| Entry::about(path, error))
}

fn load(path: &Utf8Path, what: &str, limit: u64) -> std::result::Result<Bytes, Diagnostic> {
    let (file, size) = open(path, what, limit)?;
    let failed = |failure| cannot_read(what, &failure);
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size as usize).map_err(|failure| failed(failure.into()))?;
    file.take(limit).read_to_end(&mut bytes).map_err(failed)?;
    Ok(bytes.into())
}

pub(crate) fn cannot_read(what: &str, failure: &io::Error) -> Diagnostic {
    codes::CANNOT_READ.error(match failure.kind() {
        io::ErrorKind::NotFound => {
            format!("Cannot read {what}: the file does not exist. Check the path.")
        }
        _ => format!("Cannot read {what}: {failure}."),
    })
}

/// Opens a regular file of at most `limit` bytes, and returns its size too.
pub(crate) fn open(
    path: &Utf8Path,
    what: &str,
    limit: u64,
) -> std::result::Result<(File, u64), Diagnostic> {
    let failed = |failure| cannot_read(what, &failure);
    let refuse = |cause: &str| failed(io::Error::other(cause));
    let metadata = fs::metadata(path).map_err(failed)?;
    if metadata.is_dir() {
        return Err(refuse("this is a folder. Name a file in it"));
    }
    // Opening a pipe can block for ever, and a device may have no end.
    if !metadata.is_file() {
        return Err(refuse("this is not a regular file"));
    }
    let size = metadata.len();
    if size > limit {
        let message = format!("Cannot read {what}: it has {size} bytes, and the limit is {limit}.");
        return Err(codes::PAST_LIMIT.error(message));
    }
    Ok((File::open(path).map_err(failed)?, size))
}

/// Like [`read`], for a text in which no character may be guessed.
pub(crate) fn read_text(path: &Utf8Path, what: &str, limit: u64) -> Result<String> {
    let bytes = read(path, what, limit)?;
    let decoded = text::decode(&bytes);
    if let Some(line) = decoded.flawed_line() {
        let message = format!("Cannot read {what}: line {line} is {NOT_TEXT}. Save it as UTF-8.");
        return Err(error(codes::CANNOT_READ, path, message));
    }
    Ok(decoded.text.into_owned())
}

/// The folder that holds a file, in a form that can be listed.
pub(crate) fn folder_of(path: &Utf8Path) -> &Utf8Path {
    path.parent().filter(|folder| !folder.as_str().is_empty()).unwrap_or(Utf8Path::new("."))
}

/// The last part of a path, for messages.
pub(crate) fn name_of(path: &Utf8Path) -> &str {
    path.file_name().unwrap_or(path.as_str())
}

/// A folder's entries, sorted so that no result depends on the file system; none if it is unreadable.
pub(crate) fn list(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    let entries = folder.read_dir_utf8().into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.into_path()).collect();
    // As text, which is the same order within one folder and far quicker than by components.
    paths.sort_unstable_by(|a, b| a.as_str().cmp(b.as_str()));
    paths
}

pub(crate) fn has_extension(path: &Utf8Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

pub(crate) fn has_assembly_extension(path: &Utf8Path) -> bool {
    ["dll", "exe", "netmodule"].iter().any(|extension| has_extension(path, extension))
}

pub(crate) fn is_same_file(a: &Utf8Path, b: &Utf8Path) -> bool {
    matches!((a.canonicalize(), b.canonicalize()), (Ok(a), Ok(b)) if a == b)
}
