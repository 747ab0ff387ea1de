//! Reasoning about types across assemblies, for the enhancers that fit the user's declarations together.

mod access;
mod catalog;
mod conversion;
mod describe;
mod importer;
mod members;

pub(crate) use access::Access;
pub(crate) use catalog::{Catalog, Instance, Method, Parameter, Type, Types};
pub(crate) use conversion::{Scope, Storage};
pub(crate) use describe::Names;
pub(crate) use importer::Importer;
