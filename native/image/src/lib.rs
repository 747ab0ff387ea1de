//! Bytes to rows and back: PE, metadata, portable PDB, Win32 resources and strong names.

#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod cursor;
mod error;
pub mod limits;
pub mod strong_name;
pub mod win32;

pub use cursor::{Cursor, Put};
pub use error::{Error, ErrorKind, Result};
