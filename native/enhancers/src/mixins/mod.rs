//! Interfaces that a class takes over from another.
