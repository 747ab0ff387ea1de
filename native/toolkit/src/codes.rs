//! The diagnostics that any enhancer can cause; see `docs/diagnostics/trace.md` and `aspects.md`.

use weft_model::Code;

pub const ALREADY_APPLIED: Code = Code(3001);
pub const APPLIED_DIFFERENTLY: Code = Code(3002);
pub const UNRESOLVED: Code = Code(3003);
pub const UNKNOWN_MACHINE: Code = Code(4010);
