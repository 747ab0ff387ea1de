//! The diagnostics that any enhancer can cause; see `docs/diagnostics`.

use weft_model::Code;

pub const UNKNOWN_VALUE: Code = Code(3);
pub const UNKNOWN_SETTING: Code = Code(4);
pub const CANNOT_READ: Code = Code(10);
pub const ALREADY_APPLIED: Code = Code(3001);
pub const APPLIED_DIFFERENTLY: Code = Code(3002);
pub const UNRESOLVED: Code = Code(3003);
pub const UNKNOWN_MACHINE: Code = Code(4010);
pub const LIBRARY_STILL_USED: Code = Code(9014);
