//! The PE container.

mod debug;
mod layout;
pub(crate) mod startup;

pub use debug::{CodeView, DebugEntry, DebugKind};
pub use layout::{Directory, Headers, Layout, Section, update_checksum};
