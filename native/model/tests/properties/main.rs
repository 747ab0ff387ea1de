//! Seeded property tests: what is encoded decodes to the same, and edits survive the remap.

mod blobs;
mod bodies;
mod edits;

use proptest::test_runner::{Config, RngSeed};
use weft_image::{Image, Metadata, symbols::Symbols};
use weft_model::{Module, Output, Token, rows};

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
    let mut metadata = Metadata::new("v4.0.30319");
    let (name, mvid) = (metadata.add_string("Test.dll"), metadata.add_guid([1; 16]));
    metadata.add(rows::Module { name, mvid, ..Default::default() });
    let mut module = Module::from_image(Image::new(metadata)).unwrap();
    module.image.symbols = Some(Symbols::default());
    module.add_type("", "<Module>", 0, Token::NULL);
    module
}

fn reopen(output: &Output) -> Module {
    let mut module = Module::read(output.assembly.clone().into()).unwrap();
    module.image.load_symbols(&output.pdb.clone().unwrap().into()).unwrap();
    module
}
