//! The diagnostics of `docs/diagnostics/il.md`.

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
pub const INCOMPLETE_TEXT: Code = Code(5010);
pub const NOTHING_SELECTED: Code = Code(5011);
pub const NO_SUCH_ROW: Code = Code(5012);
pub const NOT_SIGNED: Code = Code(5013);
pub const NOT_APPLIED: Code = Code(5014);
/// The MSBuild task knows this number, and takes the diagnostic's file for an input of the build.
pub const FILE_READ: Code = Code(5015);
