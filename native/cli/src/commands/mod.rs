//! One module for each subcommand.

pub mod asm;
pub mod completions;
pub mod dasm;
pub mod deobfuscate;
pub mod diff;
pub mod enhance;
pub mod inspect;
pub mod merge;
pub mod sign;
pub mod timeline;
pub mod verify;
