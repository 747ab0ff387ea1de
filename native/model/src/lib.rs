//! The editable module: types, members, signatures, attributes, bodies and debug information.
//!
//! A [`Module`] keeps no object for a row. It answers from the tables of `weft_image`, whose ids
//! and rows this crate exports again.

#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod assembly_name;
pub mod attribute;
mod clone;
mod code_layout;
mod define;
mod describe;
mod diagnostic;
mod field_data;
mod framework;
pub mod il;
mod import;
mod intern;
mod journal;
mod marker;
mod member_index;
mod member_signatures;
mod members;
mod mentions;
mod module;
mod names;
mod new_bodies;
mod parts;
mod remove;
mod resolve;
pub mod signature;
pub mod surface;
mod visibility;
mod write;

pub use assembly_name::{AssemblyName, Version};
pub use clone::{CloneOptions, Cloner, Counterparts, Respelling};
pub use describe::{Notation, Speller};
pub use diagnostic::{Code, Diagnostic, Location, Severity};
pub use framework::{CORE_LIBRARIES, ECMA_KEY_TOKEN, FrameworkType};
pub use marker::INJECTED_PREFIX;
pub use member_signatures::CallShape;
pub use module::{Module, USUAL_METADATA_VERSION};
pub use names::split_arity;
pub use resolve::{Definition, Home, NoReferences, References, Resolver, Unresolved};
pub use visibility::{Viewer, Visibility};
pub use weft_image::{
    Bytes, Edit, Error, ErrorKind, Pieces, Result, Row, Table, Token, flags, limits,
    metadata::ids::*, rows,
};
pub use write::{Output, renumbers_code};
