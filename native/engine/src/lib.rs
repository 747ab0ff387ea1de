//! Turns a request into a report. The only crate that reads or writes the user's files.

#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod codes;
mod report;
mod request;
mod session;

pub use report::{Entry, Level, Report, Status};
pub use request::{FORMAT_VERSION, Request, SigningRequest, TraceRequest, VerifyRequest};
pub use session::{PendingSignature, Session, enhance, verify};
