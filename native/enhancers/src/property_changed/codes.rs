//! See `docs/diagnostics/property-changed.md`.

use weft_model::Code;

pub const NO_INVOKER: Code = Code(9101);
pub const UNFIT_CLASS: Code = Code(9102);
pub const UNKNOWN_PROPERTY: Code = Code(9103);
pub const IDLE_DEPENDENCY: Code = Code(9104);
pub const UNUSABLE_HOOK: Code = Code(9105);
pub const IDLE_HOOK: Code = Code(9106);
pub const NO_OLD_VALUE: Code = Code(9107);
pub const RECURSION: Code = Code(9108);
pub const UNFIT_FLAG: Code = Code(9109);
pub const UNFIT_INTERCEPTOR: Code = Code(9110);
pub const BAD_FILTER: Code = Code(9111);
pub const IDLE_ATTRIBUTE: Code = Code(9112);
pub const UNRESOLVED: Code = Code(9113);
pub const CONSTRAINT: Code = Code(9114);
pub const INLINED: Code = Code(9115);
