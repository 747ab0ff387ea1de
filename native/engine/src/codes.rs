//! The diagnostics of `docs/diagnostics/files.md` and `docs/diagnostics/signing.md`.

#[derive(Debug, Clone, Copy)]
pub struct Code(pub u16);

pub const INVALID_REQUEST: Code = Code(1);
pub const REQUEST_VERSION: Code = Code(2);
