//! The commands that read or write IL text. `docs/il.md` describes them.

mod assemble;
mod diff;
mod disassemble;
mod patch;

pub use assemble::{AssembleRequest, assemble};
use camino::{Utf8Path, Utf8PathBuf};
pub use diff::{Difference, diff};
pub use disassemble::{DisassembleRequest, disassemble};
pub(crate) use patch::Patches;
use weft_model::limits;
use weft_syntax::Source;

use crate::diagnostics::{Entry, Result};
use crate::files;

fn read_source(path: &Utf8Path) -> Result<Source> {
    let bytes = files::read(path, "the IL text", limits::FILE_SIZE)?;
    Source::decode(path.as_str(), &bytes).map_err(|error| Entry::from(*error))
}

fn beside(text: &Utf8Path, name: &str) -> Utf8PathBuf {
    files::folder_of(text).join(name.replace('\\', "/"))
}

/// Reads a file that the text at `text` names. The error is a clause.
fn read_beside(text: &Utf8Path, name: &str) -> std::result::Result<Vec<u8>, String> {
    let bytes = files::read(&beside(text, name), "it", limits::FILE_SIZE).map_err(|error| {
        error.message.trim_start_matches("Cannot read it: ").trim_end_matches('.').to_owned()
    })?;
    Ok(bytes.into())
}
