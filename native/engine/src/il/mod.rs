//! The commands that read or write IL text. `docs/il.md` describes them.

mod assemble;
mod diff;
mod disassemble;

pub use assemble::{AssembleRequest, assemble};
use camino::Utf8Path;
pub use diff::diff;
pub use disassemble::{DisassembleRequest, disassemble};
use weft_model::limits;
use weft_syntax::Source;

use crate::diagnostics::{Entry, Result};
use crate::files;

fn read_source(path: &Utf8Path) -> Result<Source> {
    let bytes = files::read(path, "the IL text", limits::FILE_SIZE)?;
    Source::decode(path.as_str(), &bytes).map_err(|error| Entry::from(*error))
}
