//! Catalogued types as C# spells them, for messages and for the names of explicit implementations.

use weft_model::TypeDefId;
use weft_model::signature::TypeSig;

use super::catalog::{Instance, Type, Types};

/// Spells types in the scope of one host, whose generic parameters they can mention.
#[derive(Clone, Copy)]
pub(crate) struct Names<'m, 'r> {
    pub types: Types<'m, 'r>,
    pub host: TypeDefId,
}

impl<'m, 'r: 'm> Names<'m, 'r> {
    pub fn host(self) -> String {
        self.instance(&self.types.own(self.host))
    }

    pub fn instance(self, of: &Instance<'r>) -> String {
        let name = self.definition(of.definition);
        match of.arguments.as_slice() {
            [] => name,
            arguments => format!("{name}<{}>", self.list(arguments)),
        }
    }

    pub fn definition(self, of: Type<'r>) -> String {
        let name = self.types.module(of.home).type_name(of.id);
        let parts = name.split('+').map(|part| part.split_once('`').map_or(part, |(name, _)| name));
        parts.collect::<Vec<_>>().join(".")
    }

    pub fn signature(self, of: &TypeSig) -> String {
        let module = self.types.resolver.own;
        match of.unmodified() {
            TypeSig::Primitive(primitive) => format!("System.{}", primitive.type_name()),
            &TypeSig::TypeParam(number) => {
                match module.generic_params(self.host).nth(number as usize) {
                    Some((_, row)) => module.string(row.name).to_owned(),
                    None => format!("!{number}"),
                }
            }
            TypeSig::MethodParam(number) => format!("!!{number}"),
            TypeSig::Vector(element) => format!("{}[]", self.signature(element)),
            TypeSig::Array(element, shape) => {
                let commas = ",".repeat(shape.rank.clamp(1, 32) as usize - 1);
                format!("{}[{commas}]", self.signature(element))
            }
            TypeSig::Pointer(inner) => format!("{}*", self.signature(inner)),
            TypeSig::ByRef(inner) => format!("ref {}", self.signature(inner)),
            other => match self.types.instance(other) {
                Some(instance) => self.instance(&instance),
                None => "delegate*".to_owned(),
            },
        }
    }

    pub fn list(self, types: &[TypeSig]) -> String {
        types.iter().map(|it| self.signature(it)).collect::<Vec<_>>().join(",")
    }
}
