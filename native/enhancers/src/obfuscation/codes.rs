//! The obfuscator's diagnostics; see `docs/diagnostics/obfuscation.md`.

use weft_model::Code;

pub const KEPT: Code = Code(7001);
pub const SYMBOLS_REVEAL_NAMES: Code = Code(7002);
pub const FRIENDS: Code = Code(7003);
pub const INVALID_MAP: Code = Code(7004);
pub const UNKNOWN_NAMES: Code = Code(7005);
pub const FSHARP_DATA: Code = Code(7006);
pub const BLIND_SPOT: Code = Code(7007);
pub const CANNOT_FORCE: Code = Code(7008);
pub const BAD_DOCUMENTATION: Code = Code(7009);
pub const ALL_IN_LIBRARY: Code = Code(7010);
