//! The limits of persistence; see `docs/limits.md`.

pub const MAPPING_SIZE: u64 = 64 << 20;

/// PostgreSQL's own limit.
pub(super) const COLUMNS: usize = 1600;

/// PostgreSQL cuts longer names short without an error.
pub(super) const NAME_BYTES: usize = 63;

pub(super) const EMBEDDING_DEPTH: usize = 32;

/// The limit of PostgreSQL and MariaDB. It also bounds a chain of keys that are made of references.
pub(super) const KEY_COLUMNS: usize = 32;
