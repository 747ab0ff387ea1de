//! See `docs/diagnostics/trace.md`.

use weft_model::Code;

pub const UNUSED_PATTERN: Code = Code(3004);
pub const CORE_LIBRARY: Code = Code(3005);
pub const UNKNOWN_SINK: Code = Code(3006);
pub const TRACE_DETAIL: Code = Code(3007);
pub const SINK_NEEDS_PACKAGE: Code = Code(3008);
pub const VALUES_WITHOUT_TRACE: Code = Code(3009);
pub const INCLUDE_WITHOUT_TRACE: Code = Code(3010);
pub const TRACE_ATTRIBUTE_WITHOUT_EFFECT: Code = Code(3011);
pub const TRACE_AND_NO_TRACE: Code = Code(3012);
