//! The PE container.

mod debug;
mod layout;
mod startup;
mod write;

pub use debug::{CodeView, DebugEntry, DebugKind};
pub use layout::{Directory, Headers, Layout, Section, update_checksum};
pub use write::{Contents, DataBlock, WriteOptions, Written};
