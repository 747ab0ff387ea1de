//! Types, members and instructions as operands spell them. The assembler reads each back as the same thing.

mod instructions;
mod members;
mod rows;
mod types;

use std::cell::RefCell;
use std::rc::Rc;

pub use instructions::offset_label;
use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::signature::TypeSig;
use weft_model::{AssemblyRefId, Module, Result, Table, Token};

use crate::literal;

/// Prints the parts of one module. Generic parameters go by number.
pub struct Printer<'m> {
    pub(crate) module: &'m Module,
    /// The names for references to an assembly that has an earlier one.
    aliases: FxHashMap<AssemblyRefId, String>,
    type_names: RefCell<FxHashMap<Token, Rc<str>>>,
    pub(crate) class_generics: Vec<Option<String>>,
    pub(crate) method_generics: Vec<Option<String>>,
}

/// Whose generic parameters a signature speaks of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Generics {
    /// Those of the code being printed, whose names are in scope.
    Own,
    /// Those of a member that it names.
    Foreign,
}

impl<'m> Printer<'m> {
    pub fn new(module: &'m Module) -> Self {
        let mut seen = FxHashSet::default();
        let aliases = module.ids().filter_map(|id| {
            let name = module.referenced_name(id).name;
            (!seen.insert(name.to_lowercase())).then(|| (id, format!("{name}#{}", id.row())))
        });
        Self {
            module,
            aliases: aliases.collect(),
            type_names: RefCell::default(),
            class_generics: Vec::new(),
            method_generics: Vec::new(),
        }
    }

    pub fn type_sig(&self, of: &TypeSig) -> Result<String> {
        let mut text = String::new();
        self.put_type(&mut text, of, Generics::Own, false).map(|()| text)
    }

    /// A type, a field, a method, or the signature of a `calli`.
    pub fn token(&self, token: Token) -> Result<String> {
        let mut text = String::new();
        match token.table() {
            Some(Table::StandAloneSig) => self.put_call_site(&mut text, token),
            _ if self.module.member_parts(token).is_some() => self.put_member(&mut text, token),
            _ => self.put_type_token(&mut text, token),
        }
        .map(|()| text)
    }

    /// By number, the names by which the generic parameters of a type or a method can go.
    pub(crate) fn generic_names(&self, owner: Token) -> Vec<Option<String>> {
        let params = self.module.generic_params(owner);
        unambiguous(params.map(|(_, row)| self.module.string(row.name)).collect())
    }

    pub(crate) fn alias(&self, reference: AssemblyRefId) -> Option<&str> {
        self.aliases.get(&reference).map(String::as_str)
    }

    pub(crate) fn assembly_scope(&self, reference: AssemblyRefId) -> String {
        let own = || self.module.string(self.module.get(reference).name);
        literal::name(self.alias(reference).unwrap_or_else(own)).into_owned()
    }
}

/// Each name as an identifier, unless it is empty or stands twice.
pub fn unambiguous(names: Vec<&str>) -> Vec<Option<String>> {
    let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
    names.iter().for_each(|name| *counts.entry(name).or_default() += 1);
    let usable = |name: &&str| !name.is_empty() && counts[name] == 1;
    names.iter().map(|name| usable(name).then(|| literal::identifier(name).into_owned())).collect()
}

/// Appends the items with commas between them.
fn put_list<T>(
    out: &mut String,
    items: impl IntoIterator<Item = T>,
    mut put: impl FnMut(&mut String, T) -> Result<()>,
) -> Result<()> {
    for (index, item) in items.into_iter().enumerate() {
        out.push_str(if index == 0 { "" } else { ", " });
        put(out, item)?;
    }
    Ok(())
}
