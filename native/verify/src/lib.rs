//! Metadata rules and IL type flow.
