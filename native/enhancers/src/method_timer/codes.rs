//! See `docs/diagnostics/method-timer.md`.

use weft_model::Code;

pub const ABSTRACT: Code = Code(9401);
pub const UNUSABLE_LOGGER: Code = Code(9402);
pub const BAD_FORMAT: Code = Code(9403);
pub const NO_MESSAGE_PARAMETER: Code = Code(9404);
pub const WITHOUT_EFFECT: Code = Code(9405);
pub const FORMAT_IGNORED: Code = Code(9406);
pub const ENDLESS_LOGGING: Code = Code(9407);
pub const INLINED: Code = Code(9408);
