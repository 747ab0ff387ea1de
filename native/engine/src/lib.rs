//! Turns a request into a report. The only crate that reads or writes the user's files.

#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod codes;
mod commit;
mod content;
mod diagnostics;
mod files;
mod il;
mod input;
mod inspect;
mod package;
mod page;
mod references;
mod rename_map;
mod report;
mod request;
mod session;
mod signing;
mod timeline;
mod verify;
mod worker;

pub use content::{Content, Description, Difference, Row};
pub use diagnostics::{Entry, FindingParts, Level};
pub use il::{AssembleRequest, DisassembleRequest, assemble, diff, disassemble};
pub use inspect::{extract_win32_resources, inspect, inspect_table, inspect_token};
pub use package::{check_package, prune_dependencies};
pub use rename_map::deobfuscate;
pub use report::{Report, Status};
pub use request::{
    AspectRequest, FORMAT_VERSION, HotReloadRequest, MergeRequest, ObfuscationRequest, Request,
    SettingValue, SigningRequest, TraceRequest, VerifyRequest, WeaversRequest,
};
pub use session::{PendingSignature, Session, check_unenhanced, enhance};
pub use signing::sign;
pub use timeline::{MethodOrder, MethodTimes, Nanoseconds, Timeline, TimelineRequest, timeline};
pub use verify::verify;
