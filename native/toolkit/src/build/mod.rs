//! Changing the edited module: naming what others define, declaring members, and editing bodies.

mod cursor;
mod declare;
mod follow;
mod import;
mod overriding;

pub use cursor::{Cursor, retype_local};
pub use declare::{Accessors, TypeBuilder};
pub use follow::{Consumer, Follower, Trail};
pub use import::{Importer, Library};
pub use overriding::Implementation;
