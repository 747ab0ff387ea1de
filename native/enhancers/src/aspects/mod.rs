//! Advice around methods.
