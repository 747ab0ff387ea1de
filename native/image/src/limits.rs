//! Every limit that Weft sets on its input. `docs/limits.md` lists them for users.

/// An assembly or a PDB, in bytes.
pub const FILE_SIZE: u64 = 1 << 30;

/// An embedded PDB once inflated, in bytes.
pub const INFLATED_PDB_SIZE: u32 = 1 << 30;

/// A key file, in bytes. A 16,384-bit key pair takes about 9,000.
pub const KEY_FILE_SIZE: u64 = 1 << 16;

/// Types within types in one signature or attribute value, also once type arguments have been put in.
pub const SIGNATURE_NESTING: u32 = 256;

/// `TypeSpec` rows that each name the next. No compiler writes more than two.
pub const TYPE_SPEC_NESTING: usize = 8;

/// The parts of one type once its type arguments have been put in: each name, array and parameter is one.
pub const TYPE_SIZE: u32 = 10_000;

/// The interfaces of one type, with those of its base types and those that they inherit.
pub const INTERFACES: usize = 2048;

/// Links in a chain of nested types, base types or type forwarders.
pub const TYPE_NESTING: usize = 1024;
