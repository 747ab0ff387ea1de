//! Turns a request into a report. The only crate that reads or writes the user's files.

#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod codes;
mod commit;
mod diagnostics;
mod files;
mod input;
mod inspect;
mod references;
mod rename_map;
mod report;
mod request;
mod session;
mod signing;
mod verify;
mod worker;

pub use diagnostics::{Entry, FindingParts, Level};
pub use inspect::{Description, extract_win32_resources, inspect};
pub use rename_map::deobfuscate;
pub use report::{Report, Status};
pub use request::{
    FORMAT_VERSION, ObfuscationRequest, Request, SigningRequest, TraceRequest, VerifyRequest,
};
pub use session::{PendingSignature, Session, enhance};
pub use signing::sign;
pub use verify::verify;
