//! The diagnostics of aspects; see `docs/diagnostics/aspects.md`.

use weft_model::Code;

pub const UNKNOWN_MACHINE: Code = Code(4010);
