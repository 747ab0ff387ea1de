//! Bytes to rows and back: PE, metadata, portable PDB, Win32 resources and strong names.
//!
//! Opening checks every index once, so reading a row afterwards cannot fail. Row ids never change
//! while an image is edited; [`Remap`] gives the numbers that the written file will use.

#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod content_id;
mod cursor;
mod error;
pub mod flags;
mod image;
pub mod limits;
pub mod metadata;
pub mod pe;
mod pieces;
pub mod strong_name;
pub mod symbols;
pub mod win32;
mod write;

pub use bytes::Bytes;
pub use cursor::{Cursor, Put};
pub use error::{Error, ErrorKind, Result};
pub use image::{Image, WriteOptions};
pub use metadata::{Edit, Metadata, Remap, Row, Table, Token, ids::*, rows};
pub use pieces::Pieces;
pub use write::{Code, Contents, DataBlock, Written};
