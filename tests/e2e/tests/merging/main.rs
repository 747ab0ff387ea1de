//! `weft merge` and the request's `merge`. `build/merging.rs` has the builds, and `cargo run -p weft-e2e --bin merges` more
//! of the corpus.

mod obstacles;
mod programs;
mod real;
mod visibility;

use weft_e2e::{Assembly, Compile, Ran, Run, weft};

fn library(name: &str, source: &str) -> Compile {
    Compile::source(&format!("{name}.cs"), source).library()
}

/// Runs `weft merge` in the assembly's folder.
fn merge(assembly: &Assembly, arguments: &[&str]) -> Ran {
    weft()
        .current_dir(assembly.folder())
        .args(["merge", assembly.file_name()])
        .args(arguments)
        .run()
}

fn remove(assembly: &Assembly, libraries: &[&str]) {
    for name in libraries {
        std::fs::remove_file(assembly.folder().join(format!("{name}.dll"))).unwrap();
    }
}
