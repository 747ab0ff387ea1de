//! Bounds on the verifier's work, far above real code. `docs/verifier.md` lists them for users.

/// Try blocks and handlers within each other.
pub const BLOCK_NESTING: usize = 1024;
