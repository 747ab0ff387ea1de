//! Signatures in words.

use crate::signature::{MethodSig, TypeSig};
use crate::{Module, Table, Token};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Notation {
    /// ``List`1<int32>&``
    Il,
    /// `ref List<System.Int32>`, as in the name of an explicit implementation.
    CSharp,
    /// ``List`1&``: reflection's name, without type arguments.
    Reflection,
}

/// Spells types whose classes and value types are `T`.
pub struct Speller<'a, T> {
    pub notation: Notation,
    pub name: &'a dyn Fn(T) -> String,
    /// The names of `!0`, `!1` and so on, as far as they are known.
    pub type_parameters: &'a [&'a str],
}

impl<T: Copy> Speller<'_, T> {
    pub fn spell(&self, of: &TypeSig<T>) -> String {
        use Notation::{CSharp, Il, Reflection};
        match (of, self.notation) {
            (TypeSig::Primitive(primitive), Il) => primitive.keyword().to_owned(),
            (TypeSig::Primitive(primitive), _) => format!("System.{}", primitive.type_name()),
            (&(TypeSig::Class(named) | TypeSig::ValueType(named)), _)
            | (&TypeSig::Instance { generic: named, .. }, Reflection) => (self.name)(named),
            (TypeSig::Instance { generic, arguments, .. }, _) => {
                format!("{}<{}>", (self.name)(*generic), self.list(arguments))
            }
            (&TypeSig::TypeParam(number), _) => match self.type_parameters.get(number as usize) {
                Some(&name) => name.to_owned(),
                None => format!("!{number}"),
            },
            (TypeSig::MethodParam(number), _) => format!("!!{number}"),
            (TypeSig::Vector(element), _) => format!("{}[]", self.spell(element)),
            (TypeSig::Array(element, shape), _) => {
                let ranks = match shape.rank {
                    rank @ 2..=32 => ",".repeat(rank as usize - 1),
                    _ => if self.notation == Il { "*" } else { "" }.to_owned(),
                };
                format!("{}[{ranks}]", self.spell(element))
            }
            (TypeSig::Pointer(inner), _) => format!("{}*", self.spell(inner)),
            (TypeSig::ByRef(inner), CSharp) => format!("ref {}", self.spell(inner)),
            (TypeSig::ByRef(inner), _) => format!("{}&", self.spell(inner)),
            (TypeSig::FunctionPointer(_), CSharp) => "delegate*".to_owned(),
            (TypeSig::FunctionPointer(signature), _) => {
                format!("method {}", Speller { notation: Il, ..*self }.method("*", signature))
            }
            (TypeSig::Modified { inner, .. } | TypeSig::Pinned(inner), _) => self.spell(inner),
        }
    }

    pub fn method(&self, name: &str, signature: &MethodSig<T>) -> String {
        format!("{} {name}({})", self.spell(&signature.result), self.list(&signature.params))
    }

    fn list(&self, types: &[TypeSig<T>]) -> String {
        let separator = if self.notation == Notation::Il { ", " } else { "," };
        types.iter().map(|it| self.spell(it)).collect::<Vec<_>>().join(separator)
    }
}

impl Module {
    /// A type as a message shows it, such as ``System.Collections.Generic.List`1<int32>``.
    pub fn describe(&self, signature: &TypeSig) -> String {
        self.with_speller(Notation::Il, |speller| speller.spell(signature))
    }

    pub fn describe_method(&self, name: &str, signature: &MethodSig) -> String {
        self.with_speller(Notation::Il, |speller| speller.method(name, signature))
    }

    /// Reflection's name, without type arguments.
    pub fn reflection_name(&self, signature: &TypeSig) -> String {
        self.with_speller(Notation::Reflection, |speller| speller.spell(signature))
    }

    fn with_speller(
        &self,
        notation: Notation,
        spell: impl Fn(&Speller<'_, Token>) -> String,
    ) -> String {
        // A `TypeSpec` inside a signature could name itself.
        let name = &|token: Token| match token.table() {
            Some(Table::TypeSpec) => token.to_string(),
            _ => self.type_name(token),
        };
        spell(&Speller { notation, name, type_parameters: &[] })
    }
}
