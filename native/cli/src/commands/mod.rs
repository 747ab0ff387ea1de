//! One module for each subcommand.

pub mod completions;
pub mod deobfuscate;
pub mod enhance;
pub mod inspect;
pub mod sign;
pub mod verify;
