//! Types as C# spells them, for messages and for the names of explicit implementations.

use weft_model::TypeDefId;
use weft_model::{Notation, Speller};

use super::{Instance, Type, TypeDefinition, Types};

/// Spells types in the scope of one host, whose generic parameters they can mention.
#[derive(Clone, Copy)]
pub struct Names<'m, 'r> {
    pub types: Types<'m, 'r>,
    pub host: TypeDefId,
}

impl<'m, 'r: 'm> Names<'m, 'r> {
    pub fn host(self) -> String {
        self.instance(&self.types.own(self.host))
    }

    pub fn instance(self, of: &Instance<'r>) -> String {
        self.signature(&Type::Class(of.definition).with_arguments(of.arguments.clone()))
    }

    pub fn definition(self, of: TypeDefinition<'r>) -> String {
        self.types.module(of.home).dotted_name(of.id)
    }

    pub fn signature(self, of: &Type<'r>) -> String {
        let module = self.types.resolver.own;
        let names = module.generic_params(self.host).map(|(_, row)| module.string(row.name));
        let (name, type_parameters) = (&|it| self.definition(it), &names.collect::<Vec<_>>());
        Speller { notation: Notation::CSharp, name, type_parameters }.spell(of)
    }
}
