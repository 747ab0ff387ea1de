//! The diagnostics of persistence; see `docs/diagnostics/persistence.md`.

use weft_model::Code;

pub const UNSUPPORTED_CLASS: Code = Code(6001);
pub const UNSUPPORTED_MEMBER: Code = Code(6002);
pub const INVALID_RELATION: Code = Code(6003);
pub const VISIBLE_FIELD: Code = Code(6004);
pub const UNSTORED_BASE: Code = Code(6005);
pub const IDLE_TRANSIENT: Code = Code(6006);
pub const SKIPPED_CONSTRUCTOR: Code = Code(6007);
pub const IDLE_ANNOTATION: Code = Code(6008);
pub const INVALID_MAPPING: Code = Code(6101);
pub const MAPPING_VERSION: Code = Code(6102);
pub const UNUSED_ENTRY: Code = Code(6103);
pub const FOREIGN_FILE: Code = Code(6104);
pub const DATA_AT_RISK: Code = Code(6105);
pub const DISAGREEMENT: Code = Code(6106);
pub const CHANGED_TYPE: Code = Code(6107);
pub const DOTTED_TABLE: Code = Code(6108);
