//! Type names in reflection's syntax, which is how an attribute blob spells a `typeof`.

use std::fmt;

use crate::signature::{ArrayShape, TypeSig};
use crate::{
    AssemblyName, Definition, Error, Home, Module, Resolver, Result, TypeDefId, Unresolved, limits,
    rows,
};

const SPECIAL: [char; 7] = ['\\', ',', '+', '&', '*', '[', ']'];

/// For example ``Shop.Cart`1+Line[[System.Int32, System.Runtime]][], Shop``.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct TypeName {
    /// The outermost type with its namespace, then the nested ones.
    pub path: Vec<String>,
    pub arguments: Vec<TypeName>,
    pub suffixes: Vec<TypeSuffix>,
    /// The assembly's display name. Without one, the type is in the same assembly or the core library.
    pub assembly: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TypeSuffix {
    Pointer,
    ByRef,
    Vector,
    Array { rank: u32 },
}

impl TypeName {
    pub fn parse(text: &str) -> Result<Self> {
        let mut parser = Parser { rest: text };
        let name = parser.name(true, 0).filter(|_| parser.rest.is_empty());
        name.ok_or_else(|| Error::malformed(format!("'{text}' is not the name of a type")))
    }

    /// The namespace and name of each type in the path.
    pub fn parts(&self) -> impl Iterator<Item = (&str, &str)> {
        self.path
            .iter()
            .enumerate()
            .map(|(depth, part)| part.rsplit_once('.').filter(|_| depth == 0).unwrap_or(("", part)))
    }

    pub fn assembly_simple_name(&self) -> Option<&str> {
        self.assembly.as_deref()?.split(',').next().map(str::trim)
    }
}

struct Parser<'a> {
    rest: &'a str,
}

impl Parser<'_> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn name(&mut self, may_name_assembly: bool, depth: u32) -> Option<TypeName> {
        if depth > limits::SIGNATURE_NESTING {
            return None;
        }
        self.rest = self.rest.trim_start();
        let mut name = TypeName { path: vec![self.identifier()?], ..TypeName::default() };
        while self.eat("+") {
            name.path.push(self.identifier()?);
        }
        if self.rest.strip_prefix('[').is_some_and(|rest| !rest.starts_with([']', ',', '*'])) {
            while self.eat(if name.arguments.is_empty() { "[" } else { "," }) {
                self.rest = self.rest.trim_start();
                let is_bracketed = self.eat("[");
                name.arguments.push(self.name(is_bracketed, depth + 1)?);
                (!is_bracketed || self.eat("]")).then_some(())?;
            }
            self.eat("]").then_some(())?;
        }
        while let Some(suffix) = self.suffix() {
            name.suffixes.push(suffix);
        }
        if may_name_assembly && self.eat(",") {
            let end = if depth == 0 { self.rest.len() } else { self.rest.find(']')? };
            let (assembly, rest) = self.rest.split_at(end);
            (name.assembly, self.rest) = (Some(assembly.trim().to_owned()), rest);
        }
        (name.suffixes.len() <= limits::SIGNATURE_NESTING as usize).then_some(name)
    }

    fn identifier(&mut self) -> Option<String> {
        let mut identifier = String::new();
        loop {
            let mut characters = self.rest.chars();
            match characters.next() {
                Some('\\') => identifier.push(characters.next()?),
                Some(character) if !SPECIAL.contains(&character) => identifier.push(character),
                _ => return (!identifier.is_empty()).then_some(identifier),
            }
            self.rest = characters.as_str();
        }
    }

    fn suffix(&mut self) -> Option<TypeSuffix> {
        let simple = [
            ("*", TypeSuffix::Pointer),
            ("&", TypeSuffix::ByRef),
            ("[]", TypeSuffix::Vector),
            ("[*]", TypeSuffix::Array { rank: 1 }),
        ];
        simple.into_iter().find(|(text, _)| self.eat(text)).map(|(_, suffix)| suffix).or_else(
            || {
                let commas = self.rest.strip_prefix('[')?;
                let after = commas.trim_start_matches(',');
                self.rest = after.strip_prefix(']')?;
                Some(TypeSuffix::Array { rank: (commas.len() - after.len()) as u32 + 1 })
            },
        )
    }
}

impl fmt::Display for TypeName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (depth, part) in self.path.iter().enumerate() {
            f.write_str(if depth == 0 { "" } else { "+" })?;
            for character in part.chars() {
                write!(f, "{}{character}", if SPECIAL.contains(&character) { "\\" } else { "" })?;
            }
        }
        for (index, argument) in self.arguments.iter().enumerate() {
            f.write_str(if index == 0 { "[" } else { "," })?;
            if argument.assembly.is_some() {
                write!(f, "[{argument}]")
            } else {
                write!(f, "{argument}")
            }?;
        }
        f.write_str(if self.arguments.is_empty() { "" } else { "]" })?;
        for suffix in &self.suffixes {
            match suffix {
                TypeSuffix::Pointer => f.write_str("*"),
                TypeSuffix::ByRef => f.write_str("&"),
                TypeSuffix::Vector => f.write_str("[]"),
                TypeSuffix::Array { rank: 0 | 1 } => f.write_str("[*]"),
                TypeSuffix::Array { rank } => write!(f, "[{}]", ",".repeat(*rank as usize - 1)),
            }?;
        }
        self.assembly.iter().try_for_each(|assembly| write!(f, ", {assembly}"))
    }
}

impl TypeName {
    /// The array, pointer or reference that the name's suffixes make of `element`.
    pub fn with_suffixes<T: Copy>(&self, element: TypeSig<T>) -> TypeSig<T> {
        self.suffixes.iter().fold(element, |inner, suffix| match *suffix {
            TypeSuffix::Pointer => TypeSig::Pointer(inner.into()),
            TypeSuffix::ByRef => inner.by_ref(),
            TypeSuffix::Vector => inner.vector(),
            TypeSuffix::Array { rank } => {
                // Compilers spell out the lower bounds, and signatures are compared as they are spelt.
                let lower_bounds = vec![0; rank as usize];
                TypeSig::Array(
                    inner.into(),
                    ArrayShape { rank, sizes: vec![], lower_bounds }.into(),
                )
            }
        })
    }
}

impl Module {
    /// The type of this module that the name's path spells.
    pub fn find_named_type(&self, name: &TypeName) -> Option<TypeDefId> {
        let mut parts = name.parts();
        let (namespace, outermost) = parts.next()?;
        parts.try_fold(self.find_type(namespace, outermost)?, |outer, (_, name)| {
            self.find_nested_type(outer, "", name)
        })
    }
}

impl<'m, 'r: 'm> Resolver<'m, 'r> {
    /// The type that the name's path spells, in an attribute of `home`. Arguments and suffixes play no part.
    pub fn resolve_type_name(
        &self,
        home: Home<'r>,
        name: &TypeName,
    ) -> Result<Definition<'r, rows::TypeDef>, Unresolved> {
        let module = self.module(home);
        let (namespace, outermost) = name.parts().next().unwrap_or_default();
        let in_assembly = |assembly: &AssemblyName<'_>| {
            self.find_type(self.assembly(assembly)?, namespace, outermost)
        };
        let found = match name.assembly_simple_name() {
            Some(assembly) => {
                let referenced =
                    module.find_assembly_ref(assembly).map(|id| module.referenced_name(id));
                in_assembly(&referenced.unwrap_or(AssemblyName::simple(assembly)))
            }
            None => self.find_type(home, namespace, outermost).or_else(|error| {
                module
                    .core_reference()
                    .map_or(Err(error), |core| in_assembly(&module.referenced_name(core)))
            }),
        }?;
        let library = self.module(found.home);
        let id = library.find_named_type(name).ok_or_else(|| Unresolved::Type {
            assembly: library.assembly_name().unwrap_or_default().name.to_owned(),
            name: name.path.join("+"),
        })?;
        Ok(Definition { id, ..found })
    }
}
