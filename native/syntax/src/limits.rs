//! The limits on IL text. `docs/limits.md` lists them for users.

/// The runtime's own limit.
pub const ARRAY_RANK: u32 = 32;

/// On one type or method. Their names are searched in turn.
pub const GENERIC_PARAMS: usize = 1024;

/// All `.data` of a text, and all that its fields map, in bytes. A few characters can ask for any amount.
pub const DATA_SIZE: usize = 256 << 20;
