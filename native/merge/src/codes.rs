//! The diagnostics of `docs/diagnostics/merging.md`.

use weft_model::Code;

pub const LEFT_OUT: Code = Code(7501);
pub const REFUSED: Code = Code(7502);
pub const STAYS: Code = Code(7503);
pub const READS_ASSEMBLY: Code = Code(7504);
pub const RENAMED: Code = Code(7505);
pub const NO_LINES: Code = Code(7506);
pub const STAYS_PUBLIC: Code = Code(7507);
pub const UNUSED_PATTERN: Code = Code(7508);
pub const UNREFERENCED: Code = Code(7509);
pub const ATTRIBUTE_DROPPED: Code = Code(7510);
