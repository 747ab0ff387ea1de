//! What the fuzz targets share. `cargo run -p weft-e2e --bin fuzz-seeds` writes the files that they read.

mod framework;
pub mod pipeline;

use std::{fs, path::PathBuf, sync::LazyLock};

use framework::Framework;
use weft_model::Bytes;

fn fixed_input(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("corpus/fixed").join(name)
}

pub static FRAMEWORK: LazyLock<Framework> = LazyLock::new(|| {
    let files = fs::read_dir(fixed_input("references")).expect("the seeds were written");
    Framework::load(files.flatten().map(|entry| entry.path()))
});

/// The assembly that the PDBs belong to.
pub static ASSEMBLY: LazyLock<Bytes> = LazyLock::new(|| {
    fs::read(fixed_input("Debugging.dll")).expect("the seeds were written").into()
});
