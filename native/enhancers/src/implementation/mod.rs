//! Finds the member that implements an interface's method, and declares one that does.

mod declare;
mod lookup;

pub(crate) use declare::declare;
pub(crate) use lookup::{Found, Lineage, Slot};
