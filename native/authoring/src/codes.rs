//! The diagnostics of `docs/diagnostics/custom-enhancers.md`.

use weft_model::Code;

pub const NOT_LOADED: Code = Code(5501);
pub const THREW: Code = Code(5502);
pub const UNFINISHED_EDIT: Code = Code(5503);
pub const NOT_RUN: Code = Code(5504);
pub const STILL_USED: Code = Code(5507);
pub const NO_LONGER_FITS: Code = Code(5508);
pub const LOST_INITIALIZER: Code = Code(5509);
