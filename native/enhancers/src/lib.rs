//! The enhancers, and the selection and wrapping that they share.

#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

pub mod aspects;
pub mod codes;
pub mod custom;
mod enhancer;
mod implementation;
pub mod mixins;
pub mod obfuscation;
pub mod pattern;
pub mod persistence;
pub mod source;
pub mod trace;
mod types;
pub mod wrap;

pub use enhancer::{Applied, Context, Enhancer, Failure};
