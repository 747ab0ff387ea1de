//! Changing the edited module: naming what others define, declaring members, and editing bodies.

mod cursor;
mod declare;
mod import;
mod overriding;

pub use cursor::{Cursor, retype_local};
pub use declare::{Accessors, TypeBuilder};
pub use import::{Importer, Library};
pub use overriding::Implementation;
