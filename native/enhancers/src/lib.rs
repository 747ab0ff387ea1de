//! The built-in enhancers. Each stands on the toolkit, and none uses another.

#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

pub mod aspects;
pub mod mixins;
pub mod obfuscation;
pub mod persistence;
pub mod trace;
