//! Persistent classes on real databases, and the files that a build keeps for them.

mod databases;
mod mapping;
mod released;

use serde_json::{Value, json};
use weft_e2e::{Assembly, Ran, fixture_text, write};

const MAPPING: &str = "Shop.mapping.xml";

fn enhance(program: &Assembly, mut fields: Value) -> Ran {
    fields["mapping"] = json!(program.folder().join(MAPPING));
    fields["verify"] = json!("all");
    program.request(fields)
}

fn with_mapping(program: Assembly) -> Assembly {
    write(program.folder().join(MAPPING), fixture_text("persistence/Shop.mapping.xml"));
    program
}
