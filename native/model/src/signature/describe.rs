//! Signatures in words, for messages.

use super::{MethodSig, TypeSig};
use crate::{Module, Table, Token};

impl Module {
    /// A type as a message shows it, such as ``System.Collections.Generic.List`1<int32>``.
    pub fn describe(&self, signature: &TypeSig) -> String {
        // A `TypeSpec` inside a signature could name itself.
        let name = |token: Token| match token.table() {
            Some(Table::TypeSpec) => token.to_string(),
            _ => self.type_name(token),
        };
        match signature {
            TypeSig::Primitive(primitive) => primitive.keyword().to_owned(),
            TypeSig::Class(token) | TypeSig::ValueType(token) => name(*token),
            TypeSig::Instance { generic, arguments, .. } => {
                format!("{}<{}>", name(*generic), self.describe_all(arguments))
            }
            TypeSig::TypeParam(number) => format!("!{number}"),
            TypeSig::MethodParam(number) => format!("!!{number}"),
            TypeSig::Vector(element) => format!("{}[]", self.describe(element)),
            TypeSig::Array(element, shape) => match shape.rank {
                rank @ 2..=32 => {
                    format!("{}[{}]", self.describe(element), ",".repeat(rank as usize - 1))
                }
                _ => format!("{}[*]", self.describe(element)),
            },
            TypeSig::Pointer(inner) => format!("{}*", self.describe(inner)),
            TypeSig::ByRef(inner) => format!("{}&", self.describe(inner)),
            TypeSig::FunctionPointer(signature) => {
                format!("method {}", self.describe_method("*", signature))
            }
            TypeSig::Modified { inner, .. } | TypeSig::Pinned(inner) => self.describe(inner),
        }
    }

    pub fn describe_method(&self, name: &str, signature: &MethodSig) -> String {
        format!(
            "{} {name}({})",
            self.describe(&signature.result),
            self.describe_all(&signature.params)
        )
    }

    fn describe_all(&self, types: &[TypeSig]) -> String {
        types.iter().map(|item| self.describe(item)).collect::<Vec<_>>().join(", ")
    }
}
