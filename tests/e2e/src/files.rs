//! Folders and files, with failures that name the path.

use std::{env, fs, ops::Deref, sync::LazyLock};

use camino::{Utf8Path, Utf8PathBuf};
use tempfile::TempDir;

/// The root of the checkout.
pub fn repository() -> &'static Utf8Path {
    // Cargo also says so at run time, which stays true when a built checkout is moved.
    static CRATE: LazyLock<String> = LazyLock::new(|| {
        env::var("CARGO_MANIFEST_DIR").unwrap_or_else(|_| env!("CARGO_MANIFEST_DIR").to_owned())
    });
    Utf8Path::new(&*CRATE).ancestors().nth(2).expect("the crate is in tests/e2e")
}

/// Cargo's output folder.
pub fn target_folder() -> Utf8PathBuf {
    repository().join(env::var("CARGO_TARGET_DIR").as_deref().unwrap_or("target"))
}

/// A temporary folder outside the checkout, deleted when dropped.
#[derive(Debug)]
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(TempDir::with_prefix("weft-").expect("a temporary folder can be made"))
    }
}

impl Default for Scratch {
    fn default() -> Self {
        Self::new()
    }
}

impl Deref for Scratch {
    type Target = Utf8Path;

    fn deref(&self) -> &Utf8Path {
        Utf8Path::from_path(self.0.path()).expect("the temporary folder's path is UTF-8")
    }
}

pub fn read(path: impl AsRef<Utf8Path>) -> Vec<u8> {
    let path = path.as_ref();
    fs::read(path).unwrap_or_else(|error| panic!("cannot read {path}: {error}"))
}

/// Writes a file, making its folder first.
pub fn write(path: impl AsRef<Utf8Path>, contents: impl AsRef<[u8]>) {
    let path = path.as_ref();
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::write(path, contents))
        .unwrap_or_else(|error| panic!("cannot write {path}: {error}"));
}

/// Every file below a folder, sorted. Symbolic links are not followed.
pub fn files_under(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    let mut files = Vec::new();
    for entry in
        folder.read_dir_utf8().unwrap_or_else(|error| panic!("cannot list {folder}: {error}"))
    {
        let entry = entry.expect("a listed entry can be read");
        let kind = entry.file_type().expect("a listed entry has a type");
        if kind.is_dir() {
            files.extend(files_under(entry.path()));
        } else if kind.is_file() {
            files.push(entry.into_path());
        }
    }
    files.sort();
    files
}

/// Copies the contents of every file below `from` to the same place below `to`.
pub fn copy_folder(from: &Utf8Path, to: &Utf8Path) {
    for file in files_under(from) {
        write(to.join(file.strip_prefix(from).expect("the file is below its folder")), read(&file));
    }
}
