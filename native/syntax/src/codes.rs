//! The diagnostics of `docs/diagnostics/il-text.md`.

use weft_model::Code;

pub const ENCODING: Code = Code(5001);
pub const SYNTAX: Code = Code(5002);
pub const UNDEFINED: Code = Code(5003);
pub const DUPLICATE: Code = Code(5004);
pub const MISMATCH: Code = Code(5005);
pub const UNSUPPORTED: Code = Code(5006);
pub const LIMIT: Code = Code(5007);
pub const MISSING_FILE: Code = Code(5008);
pub const UNDECLARED_ASSEMBLY: Code = Code(5009);
