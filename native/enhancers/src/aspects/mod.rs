//! Advice around methods.

pub mod codes;
