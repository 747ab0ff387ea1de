//! Where things are in the checkout.

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use std::sync::LazyLock;
use std::{env, fs, io};

/// Read when xtask runs, because cargo does not compile it again in a checkout that was moved or
/// copied with its target folder.
pub fn root() -> &'static Utf8Path {
    static XTASK: LazyLock<Utf8PathBuf> = LazyLock::new(|| {
        env::var("CARGO_MANIFEST_DIR").expect("run xtask as `cargo xtask`").into()
    });
    XTASK.ancestors().nth(2).expect("xtask is in native/xtask")
}

/// A file or folder that xtask generates.
pub fn generated(name: &str) -> Utf8PathBuf {
    root().join("target").join(name)
}

/// Cargo's target folder, which its configuration can move out of the checkout.
pub fn cargo_target() -> Result<Utf8PathBuf> {
    let xtask = Utf8PathBuf::try_from(env::current_exe()?)?;
    Ok(xtask.ancestors().nth(2).context("run xtask as `cargo xtask`")?.to_owned())
}

/// The folder that tools are installed in.
pub fn tools() -> Result<Utf8PathBuf> {
    match env::var("WEFT_TOOLS") {
        Ok(folder) if !folder.is_empty() => Ok(camino::absolute_utf8(folder)?),
        _ => Ok(generated("tools")),
    }
}

pub fn remove_folder(folder: &Utf8Path) -> Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result.with_context(|| format!("cannot remove {folder}")),
    }
}

pub fn empty_folder(folder: &Utf8Path) -> Result<()> {
    remove_folder(folder)?;
    fs::create_dir_all(folder).with_context(|| format!("cannot create {folder}"))
}

/// Copies a file, creating the folders above its destination.
pub fn copy(from: &Utf8Path, to: &Utf8Path) -> Result<()> {
    to.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::copy(from, to))
        .with_context(|| format!("cannot copy {from} to {to}"))?;
    Ok(())
}
