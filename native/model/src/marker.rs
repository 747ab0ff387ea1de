//! The record of what Weft has applied to a module.
//!
//! It is a type with one string constant for each enhancer. Unlike an attribute it needs no assembly row
//! and no particular framework, and unlike a stream of our own it survives other rewriters.

use crate::flags::{access, field, type_def};
use crate::signature::{Primitive, TypeSig};
use crate::{Module, Token, TypeDefId, rows};

/// How the name of every type and member that Weft adds for its own use starts.
pub const INJECTED_PREFIX: &str = "<Weft>";

const MARKER_TYPE: &str = "<Weft>Applied";

impl Module {
    /// Each enhancer that has been applied, with its settings.
    pub fn applied_enhancers(&self) -> Vec<(&str, String)> {
        let fields = self.marker_type().into_iter().flat_map(|marker| self.fields(marker));
        fields
            .filter_map(|id| {
                let value = self.blob(self.row_about::<rows::Constant>(id)?.value);
                let units: Vec<u16> =
                    value.as_chunks().0.iter().map(|&unit| u16::from_le_bytes(unit)).collect();
                Some((self.string(self.get(id).name), String::from_utf16_lossy(&units)))
            })
            .collect()
    }

    /// The settings with which the enhancer has been applied, if it has.
    pub fn applied(&self, enhancer: &str) -> Option<String> {
        self.applied_enhancers()
            .into_iter()
            .find(|(name, _)| *name == enhancer)
            .map(|(_, settings)| settings)
    }

    pub fn mark_applied(&mut self, enhancer: &str, settings: &str) {
        let marker = self.marker_type().unwrap_or_else(|| {
            // An interface needs no base type, and so no reference.
            let flags = type_def::NOT_PUBLIC | type_def::INTERFACE | type_def::ABSTRACT;
            self.add_type("", &self.injected_type_name(MARKER_TYPE), flags, Token::NULL)
        });
        let flags = access::PUBLIC | field::STATIC | field::LITERAL | field::HAS_DEFAULT;
        let parent = self.add_field(marker, enhancer, flags, &TypeSig::STRING).token();
        let value =
            self.add_blob(&settings.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
        self.add(rows::Constant { element_type: Primitive::String as u16, parent, value });
    }

    /// The modules of one assembly share a namespace, so a netmodule's injected types carry its name.
    pub fn injected_type_name(&self, name: &str) -> String {
        match self.assembly_id() {
            Some(_) => name.to_owned(),
            None => {
                let module = self.string(self.get(crate::ModuleId::new(1)).name);
                format!("{name}_{}", module.replace(|c: char| !c.is_alphanumeric(), "_"))
            }
        }
    }

    pub fn marker_type(&self) -> Option<TypeDefId> {
        self.find_type("", &self.injected_type_name(MARKER_TYPE))
    }
}
