//! What any enhancer needs. `docs/architecture.md` walks through a small one.

#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

pub mod build;
pub mod codes;
mod enhancer;
pub mod pattern;
pub mod source;
pub mod types;
pub mod wrap;

pub use enhancer::{Applied, Context, Enhancer, Failure, counted};
