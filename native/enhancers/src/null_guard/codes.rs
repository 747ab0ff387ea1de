//! See `docs/diagnostics/null-guard.md`.

use weft_model::Code;

pub const WRONG_ALLOW_NULL: Code = Code(9301);
pub const ALLOW_NULL_WITHOUT_BODY: Code = Code(9302);
pub const BAD_REGEX: Code = Code(9303);
pub const TAIL_CALL: Code = Code(9304);
pub const UNKNOWN_BASE: Code = Code(9305);
pub const BAD_ANNOTATIONS: Code = Code(9306);
pub const INLINED: Code = Code(9307);
