//! Reasoning about types across assemblies: their supertypes, overrides, access and conversions.
//!
//! Make one [`Index`] for a run, and ask [`Index::types`].

mod access;
mod conversion;
mod hierarchy;
mod index;
mod lookup;
mod names;
mod overrides;
mod signatures;

pub use access::Access;
pub use conversion::{Scope, Storage};
pub use hierarchy::{Ancestors, Reach};
pub use index::{Index, Memo, Types};
pub use lookup::{Found, Slot};
pub use names::Names;
pub use overrides::Method;
pub use signatures::{Instance, Parameter};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{Definition, rows};

pub type TypeDefinition<'r> = Definition<'r, rows::TypeDef>;
pub type MethodDefinition<'r> = Definition<'r, rows::MethodDef>;

/// A type with definitions in place of tokens. Two are the same type if they are equal, whatever modules they came
/// from, and looking at one adds no reference to the edited module. An [`Importer`](crate::build::Importer) turns it
/// into that module's tokens.
pub type Type<'r> = TypeSig<TypeDefinition<'r>>;
pub type Signature<'r> = MethodSig<TypeDefinition<'r>>;
