//! The diagnostics of `docs/diagnostics/files.md` and `signing.md`, and some of `trace.md`, `msbuild.md` and `from-fody.md`.

use weft_model::Code;
pub use weft_toolkit::codes::{CANNOT_READ, UNKNOWN_SETTING, UNKNOWN_VALUE};

pub const INVALID_REQUEST: Code = Code(1);
pub const REQUEST_VERSION: Code = Code(2);
pub const NOT_MANAGED: Code = Code(11);
pub const TRUNCATED: Code = Code(12);
pub const DAMAGED: Code = Code(13);
pub const UNSUPPORTED: Code = Code(14);
pub const PAST_LIMIT: Code = Code(15);
pub const NO_ASSEMBLIES: Code = Code(16);
pub const CANNOT_WRITE: Code = Code(20);
pub const COMMIT_COMPLETED: Code = Code(21);
pub const READY_TO_RUN: Code = Code(31);
pub const UNUSABLE_REFERENCE: Code = Code(40);
pub const DETAIL: Code = Code(50);
pub const INTERNAL_ERROR: Code = Code(99);

pub const KEY_NEEDED: Code = Code(1001);
pub const INVALID_KEY: Code = Code(1002);
pub const KEY_MISMATCH: Code = Code(1003);
pub const NO_PRIVATE_KEY: Code = Code(1004);
pub const KEY_CONTAINER: Code = Code(1005);
pub const NO_STRONG_NAME: Code = Code(1006);
pub const BROKEN_SIGNATURE: Code = Code(1007);
pub const NOT_FULLY_SIGNED: Code = Code(1008);
pub const NEW_IDENTITY: Code = Code(1009);
pub const AUTHENTICODE_DROPPED: Code = Code(1010);
pub const PDB_MISMATCH: Code = Code(1101);
pub const WINDOWS_PDB: Code = Code(1102);
pub const DAMAGED_PDB: Code = Code(1103);
pub const INVALID_RES: Code = Code(1201);
pub const NO_WIN32_RESOURCES: Code = Code(1202);

pub const NO_TIMELINE: Code = Code(3020);
pub const DAMAGED_TIMELINE: Code = Code(3021);
pub const UNFINISHED_CALLS: Code = Code(3022);
pub const NO_CALLS: Code = Code(3023);
pub const EVENTS_MISSING: Code = Code(3024);

pub const PACKAGE_LACKS_RUNTIME: Code = Code(8011);
pub const PACKAGE_LACKS_ENHANCER: Code = Code(8012);
pub const NO_ENHANCER: Code = Code(8013);

pub const BROKEN_WEAVERS: Code = Code(9010);
pub const WOVEN_BY_FODY: Code = Code(9011);
pub const SETTINGS_WITHOUT_PACKAGE: Code = Code(9015);
pub const ELEMENT_WITHOUT_ADD_IN: Code = Code(9016);
