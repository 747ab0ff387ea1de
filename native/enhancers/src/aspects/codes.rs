//! The diagnostics of aspects; see `docs/diagnostics/aspects.md`.

use weft_model::Code;

pub const NO_ADVICE: Code = Code(4001);
pub const NOT_PUBLIC: Code = Code(4002);
pub const WRONG_SIGNATURE: Code = Code(4003);
pub const CANNOT_APPLY: Code = Code(4004);
pub const SKIPPED: Code = Code(4005);
pub const UNKNOWN_ASPECT: Code = Code(4006);
pub const UNUSED_PATTERN: Code = Code(4007);
pub const MAY_BE_INLINED: Code = Code(4008);
pub const SET_IN_CONSTRUCTOR: Code = Code(4009);
pub const NO_EFFECT: Code = Code(4011);
pub const REPLACED: Code = Code(4012);
pub const UNUSED_ADVICE: Code = Code(4013);
pub const UNASSIGNED_MEMBER: Code = Code(4014);
pub const ARGUMENT_MISSED: Code = Code(4015);
pub const BASE_NOT_ENHANCED: Code = Code(4016);
pub const MAY_BE_ASPECT: Code = Code(4017);
pub const OLD_RUNTIME: Code = Code(4018);
pub const VALUE_ESCAPES: Code = Code(4019);
