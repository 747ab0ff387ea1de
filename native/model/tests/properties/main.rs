//! Seeded property tests: what is encoded decodes to the same, and edits survive the remap.

mod blobs;
mod bodies;
mod edits;
mod writing;

use proptest::test_runner::{Config, RngSeed};
use weft_image::symbols::Symbols;
use weft_model::{Module, Output};

fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(0x5EED),
        failure_persistence: None,
        ..Config::default()
    }
}

/// A module with symbols and nothing but `<Module>`.
fn empty_module() -> Module {
    let mut module = Module::new("Test.dll");
    module.image.symbols = Some(Symbols::default());
    module
}

fn reopen(output: &Output) -> Module {
    let mut module = Module::read(output.assembly.clone().into()).unwrap();
    module.image.load_symbols(&output.pdb.clone().unwrap().into()).unwrap();
    module
}
