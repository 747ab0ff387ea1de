//! IL text, in the syntax of ILAsm: printing a module, and assembling text into one.
//!
//! - [`assemble`] makes a new module.
//! - A [`Patcher`] applies text to a module that exists: whole classes, members, attributes, or a run of
//!   instructions within a body.

#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod assembler;
mod codes;
mod documents;
mod headers;
mod keywords;
mod lexer;
mod literal;
mod marshal;
mod outline;
mod parser;
mod source;

pub use assembler::{Assembled, Files, Names, Patcher, assemble, assembly_references};
pub use source::{Result, Source};

/// The runtime's limit.
const MAX_ARRAY_RANK: u32 = 32;
