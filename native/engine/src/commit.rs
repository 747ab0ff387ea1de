//! Replacing files so that each is whole at every moment.
//!
//! Every output is first staged in full beside its target; only then are they renamed, in order. A
//! run that dies between two renames leaves the rest staged, and the next run finds them there.

use std::fs::{self, File, Metadata, TryLockError};
use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use tempfile::NamedTempFile;
use weft_image::Pieces;

use crate::diagnostics::{Entry, Result, error};
use crate::{codes, files};

const STAGED_SUFFIX: &str = ".weft-staged";

pub(crate) struct Output {
    pub path: Utf8PathBuf,
    pub bytes: Pieces,
    /// The file that this one was made from, which gives it permissions and perhaps a time.
    pub source: Option<Utf8PathBuf>,
}

pub(crate) struct Commit {
    pub outputs: Vec<Output>,
    pub keep_timestamps: bool,
}

impl Commit {
    /// Sets `written` as soon as one file is in place, since a later one can still fail.
    pub fn run(&self, written: &mut bool) -> Result<()> {
        let mut staged = Vec::new();
        for output in &self.outputs {
            let target = real_path(&output.path);
            let file = self.stage(output, &target).map_err(|cause| unwritten(output, &cause))?;
            staged.push((output, target, file));
        }
        let mut staged = staged.into_iter();
        if let Some((output, target, mut file)) = staged.next() {
            fs::rename(file.path(), target).map_err(|cause| unwritten(output, &cause))?;
            file.disable_cleanup(true);
            *written = true;
        }
        // From here on, the staged files are the only ones that fit the first.
        let mut rest: Vec<_> = staged.collect();
        rest.iter_mut().for_each(|(_, _, file)| file.disable_cleanup(true));
        for (output, target, file) in rest {
            fs::rename(file.path(), target).map_err(|cause| unfinished(&output.path, &cause))?;
        }
        Ok(())
    }

    fn stage(&self, output: &Output, target: &Utf8Path) -> io::Result<NamedTempFile> {
        let existing = fs::metadata(target).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return Err(io::Error::other("it is not a regular file"));
        }
        let source = output.source.as_ref().map(fs::metadata).transpose()?;
        let folder = files::folder_of(target);
        fs::create_dir_all(folder)?;
        discard_staged(target);

        let mut staged = tempfile::Builder::new()
            .prefix(&staged_prefix(target))
            .suffix(STAGED_SUFFIX)
            .make_in(folder, |path| File::create_new(path))?;
        let file = staged.as_file_mut();
        // The lock tells other runs that the file is not abandoned. Not every file system has locks.
        file.try_lock().ok();
        if let Some(existing) = &existing {
            keep_owner(file, existing);
        }
        if let Some(model) = existing.as_ref().or(source.as_ref()) {
            file.set_permissions(model.permissions()).or_else(ignore_unsupported)?;
        }
        output.bytes.write_to(&mut *file)?;
        if let Some(source) = source.filter(|_| self.keep_timestamps) {
            file.set_modified(source.modified()?)?;
        }
        // After a power cut, a copy can be made again from its source.
        if output.source.as_ref().is_none_or(|source| files::is_same_file(source, target)) {
            file.sync_all().or_else(ignore_unsupported)?;
        }
        Ok(staged)
    }
}

/// The files that runs which have died staged for `target`.
pub(crate) fn abandoned(target: &Utf8Path) -> Vec<Utf8PathBuf> {
    let target = real_path(target);
    let prefix = staged_prefix(&target);
    let is_abandoned = |path: &Utf8PathBuf| {
        let random = files::name_of(path).strip_prefix(&prefix);
        random.and_then(|rest| rest.strip_suffix(STAGED_SUFFIX)).is_some_and(|r| !r.contains('.'))
            && path.is_file()
            && File::open(path)
                .is_ok_and(|file| !matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
    };
    files::list(files::folder_of(&target)).into_iter().filter(is_abandoned).collect()
}

/// Finishes the rename that an earlier run did not reach.
pub(crate) fn complete(staged: &Utf8Path, target: &Utf8Path) -> Result<()> {
    fs::rename(staged, real_path(target)).map_err(|cause| unfinished(target, &cause))
}

fn discard_staged(target: &Utf8Path) {
    for path in abandoned(target) {
        // What cannot be deleted does no harm.
        fs::remove_file(path).ok();
    }
}

/// A symbolic link stays one: the file behind it is replaced.
pub(crate) fn real_path(path: &Utf8Path) -> Utf8PathBuf {
    let real = path.is_symlink().then(|| path.canonicalize_utf8().ok());
    real.flatten().unwrap_or_else(|| path.to_owned())
}

fn staged_prefix(target: &Utf8Path) -> String {
    // File systems limit a name to 255 bytes.
    let name = files::name_of(target);
    format!("{}.", &name[name.ceil_char_boundary(name.len().saturating_sub(200))..])
}

fn unwritten(output: &Output, cause: &io::Error) -> Entry {
    let cure = match cause.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge => {
            "Free some space"
        }
        io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
            "Make the folder and the file writable, and close whatever uses the file"
        }
        _ => "Check the path, and close whatever uses the file",
    };
    let message = format!("Cannot write the file: {cause}. No file was changed. {cure}.");
    error(codes::CANNOT_WRITE, &output.path, message)
}

fn unfinished(path: &Utf8Path, cause: &io::Error) -> Entry {
    let message = format!(
        "Other files are in place, but this one cannot be replaced: {cause}. \
         Close whatever uses it and run Weft again, which completes the change."
    );
    error(codes::CANNOT_WRITE, path, message)
}

/// Shared folders and FAT volumes refuse modes and flushes that they do not have.
fn ignore_unsupported(failure: io::Error) -> io::Result<()> {
    match failure.kind() {
        io::ErrorKind::Unsupported | io::ErrorKind::PermissionDenied => Ok(()),
        _ => Err(failure),
    }
}

/// Only root may give a file away, and only root needs to.
#[cfg(unix)]
fn keep_owner(file: &File, existing: &Metadata) {
    use std::os::unix::fs::{MetadataExt, fchown};
    fchown(file, Some(existing.uid()), Some(existing.gid())).ok();
}

#[cfg(not(unix))]
fn keep_owner(_: &File, _: &Metadata) {}
