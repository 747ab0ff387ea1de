//! Checks an attribute's arguments against their types. The blob has only bytes, which the runtime would misread.
//!
//! Where a type is in an assembly that cannot be found, the text is trusted.

use weft_model::attribute::{ArgumentType, NamedArgument, TypeName};
use weft_model::signature::{Primitive, TypeSig};
use weft_model::{Definition, Home, Resolver, Token};

use super::Assembler;
use crate::{Result, codes};

impl Assembler<'_> {
    /// The integer type behind the enum with this name in the syntax of reflection.
    pub(super) fn underlying_type(&self, name: &str) -> Option<Primitive> {
        let resolver = Resolver::new(self.module, self.references);
        let definition =
            resolver.resolve_type_name(Home::Own, &TypeName::parse(name).ok()?).ok()?;
        resolver.underlying_type(definition).ok()
    }

    pub(super) fn check_fixed(
        &self,
        param: &TypeSig,
        given: &ArgumentType,
        at: usize,
    ) -> Result<()> {
        let wanted = Resolver::new(self.module, self.references).argument_type(Home::Own, param);
        wanted.map_or(Ok(()), |wanted| self.check_value(&wanted, given, at))
    }

    /// `given` is the type of the value after the `=`.
    pub(super) fn check_named(
        &self,
        named: &NamedArgument,
        given: &ArgumentType,
        at: usize,
    ) -> Result<()> {
        let mut wanted = &named.argument_type;
        if let ArgumentType::Vector(element) = wanted {
            wanted = element;
        }
        match wanted {
            ArgumentType::Enum { name, .. } if self.underlying_type(name).is_none() => Ok(()),
            _ => self.check_value(&named.argument_type, given, at),
        }
    }

    /// Looks for the field or the property that an argument sets.
    pub(super) fn check_member(
        &self,
        constructor: Token,
        named: &NamedArgument,
        at: usize,
    ) -> Result<()> {
        let resolver = Resolver::new(self.module, self.references);
        let (owner, _) = self.module.member_parts(constructor).unwrap_or_default();
        let Ok(start) = resolver.resolve_type(Home::Own, owner) else { return Ok(()) };
        for ancestor in resolver.ancestry(start) {
            let Ok(Definition { home, id }) = ancestor else { return Ok(()) };
            let module = resolver.module(home);
            let declared = if named.is_field {
                module.find_field(id, &named.name).map(|it| module.field_type(it.token()))
            } else {
                let found = module.find_property(id, &named.name);
                found.map(|it| module.method_sig(it.token()).map(|signature| signature.result))
            };
            if let Some(declared) = declared {
                // A named argument carries its type, so any can go into an `object`.
                let wanted = declared.ok().and_then(|it| resolver.argument_type(home, &it).ok());
                let wanted = wanted.filter(|it| *it != ArgumentType::Object);
                return wanted.map_or(Ok(()), |it| self.check_value(&it, &named.argument_type, at));
            }
        }
        let kind = if named.is_field { "field" } else { "property" };
        let owner = self.module.type_name(self.module.generic_definition(owner));
        Err(self.error(codes::UNDEFINED, at, format!("{owner} has no {kind} '{}'.", named.name)))
    }

    fn check_value(&self, wanted: &ArgumentType, given: &ArgumentType, at: usize) -> Result<()> {
        if fits(wanted, given) {
            return Ok(());
        }
        let cure = if *wanted == ArgumentType::Object { ", as in object(int32(1))" } else { "" };
        let message = format!(
            "This argument must be written as {}{cure}, but is {}.",
            spell(wanted),
            spell(given)
        );
        Err(self.error(codes::MISMATCH, at, message))
    }
}

/// Integers of one width have the same bytes, and disassemblers write an enum as one.
fn fits(wanted: &ArgumentType, given: &ArgumentType) -> bool {
    let width = |of: &ArgumentType| match *of {
        ArgumentType::Primitive(Primitive::Single | Primitive::Double) => None,
        ArgumentType::Primitive(it) | ArgumentType::Enum { underlying: it, .. } => it.size(),
        _ => None,
    };
    match (wanted, given) {
        (ArgumentType::Vector(wanted), ArgumentType::Vector(given)) => fits(wanted, given),
        _ => wanted == given || width(wanted).is_some() && width(wanted) == width(given),
    }
}

fn spell(of: &ArgumentType) -> String {
    match of {
        ArgumentType::Primitive(it) | ArgumentType::Enum { underlying: it, .. } => {
            it.keyword().to_owned()
        }
        ArgumentType::Type => "type".to_owned(),
        ArgumentType::Object => "object".to_owned(),
        ArgumentType::Vector(element) => format!("{}[]", spell(element)),
    }
}
