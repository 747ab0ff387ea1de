//! IL text, in the syntax of ILAsm: printing a module, and assembling text into one.
//!
//! - [`disassemble`] prints a module, [`Declarations`] compare two, and a [`Printer`] spells single types and instructions.
//! - [`assemble`] makes a new module.
//! - A [`Patcher`] applies text to a module that exists: whole classes, members, attributes, or a run of
//!   instructions within a body.

#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod assembler;
pub mod codes;
mod documents;
mod headers;
mod keywords;
mod lexer;
mod limits;
mod listing;
pub mod literal;
mod marshal;
mod outline;
mod parser;
mod printer;
mod source;
pub mod text;

pub use assembler::{
    Assembled, Files, Fragment, Names, Patcher, assemble, assembly_references, forget_old_body,
    is_bodiless,
};
pub use keywords::opcode;
pub use listing::{
    Change, Declarations, Difference, Disassembly, Folder, Selection, disassemble,
    point_symbols_at_il,
};
pub use printer::Printer;
use sha2::{Digest, Sha256};
pub use source::{Result, Source};

/// After a `.line` without ranges, the comment that says where the span ends.
const END_COMMENT: &str = " // to ";

/// The type that owns global fields and methods.
const GLOBAL: weft_model::TypeDefId = weft_model::Id::new(1);

/// The start of the SHA-256 hash in hexadecimal: enough for a person to see that contents differ.
fn fingerprint(data: &[u8]) -> String {
    literal::hex(&Sha256::digest(data)[..8]).replace(' ', "").to_lowercase()
}
