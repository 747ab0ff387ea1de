//! Bounds on the verifier's work, far above real code. `docs/limits.md` lists them for users.

/// Try blocks and handlers within each other.
pub const BLOCK_NESTING: usize = 1024;

/// Parts of one type, and their depth, once type arguments have been put in.
pub const TYPE_SIZE: u32 = 10_000;
pub const TYPE_DEPTH: u32 = 300;

/// Base types and interfaces of one type.
pub const SUPERTYPES: usize = 2048;

/// Steps in deciding whether one type converts to another. With variance that need not end.
pub const CONVERSION_STEPS: u32 = 256;

/// Unrelated classes that one stack slot is known to hold. Beyond that it counts as any object.
pub const ALTERNATIVES: usize = 16;

/// Steps of type flow for each byte of a body.
pub const STEPS_PER_BYTE: usize = 256;

/// The instructions of a faulty body times those of what an edit made of it. Beyond that, an error is taken for one of
/// the input's wherever it stands in the method.
pub const ALIGNED_PAIRS: usize = 1 << 24;

/// How much of a method's original code is looked for in the edited body, and how many places that have it are compared
/// in full. Beyond that, the whole body is checked.
pub const OPENING_BYTES: usize = 16;
pub const PLACES_TRIED: usize = 8;

/// How many kinds of injected code a thread remembers to be sound, and how large the description of one may be. Beyond
/// that, such code is checked each time.
pub const REMEMBERED: usize = 4096;
pub const REMEMBERED_BYTES: usize = 512;

/// Passes in which a change spreads from type to type. Beyond that, the whole module is checked.
pub const SPREADING_ROUNDS: usize = 32;
