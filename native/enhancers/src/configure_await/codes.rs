//! See `docs/diagnostics/configure-await.md`.

use weft_model::Code;

pub const NOT_ASYNC: Code = Code(9201);
pub const DYNAMIC_TASK: Code = Code(9202);
pub const UNKNOWN_TASK: Code = Code(9203);
pub const UNKNOWN_NESTING: Code = Code(9204);
