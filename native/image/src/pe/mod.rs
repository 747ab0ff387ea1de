//! The PE container.

mod checksum;
mod debug;
mod layout;
pub(crate) mod startup;

pub(crate) use checksum::update_checksum;
pub use debug::{CodeView, DebugEntry, DebugKind};
pub use layout::{Directory, Headers, Layout, Section};
