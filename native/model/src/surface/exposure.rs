//! What a reference assembly has to hold, by the rules of the compilers that make them.

use rustc_hash::FxHashSet;

use crate::flags::{field, method};
use crate::{INJECTED_PREFIX, Module, Str, Table, Token, TypeDefId, Viewer, rows};

pub(super) struct Exposure<'a> {
    module: &'a Module,
    /// Whether any other assembly sees what is internal.
    pub has_friends: bool,
    explicit_implementations: FxHashSet<Token>,
}

impl<'a> Exposure<'a> {
    pub fn new(module: &'a Module) -> Self {
        Self {
            module,
            has_friends: module.friends().next().is_some(),
            explicit_implementations: module
                .rows::<rows::MethodImpl>()
                .map(|(_, row)| row.body)
                .collect(),
        }
    }

    /// Whether the row belongs in the reference assembly if its owner does.
    pub fn is_visible(&self, token: Token) -> bool {
        let module = self.module;
        if let Some(id) = token.id::<rows::TypeDef>() {
            let row = module.get(id);
            self.is_shared(token, row.name)
        } else if let Some(id) = token.id::<rows::Field>() {
            // A struct's private fields decide whether it is unmanaged, and when it is assigned.
            let row = module.get(id);
            self.is_shared(token, row.name)
                || row.flags & field::STATIC == 0 && module.is_value_type(module.declaring_type(id))
        } else if let Some(id) = token.id::<rows::MethodDef>() {
            let row = module.get(id);
            let fills_slot =
                row.flags & method::VIRTUAL != 0 || self.explicit_implementations.contains(&token);
            self.is_shared(token, row.name) || fills_slot && !self.is_injected(row.name)
        } else if let Some(id) = token.id::<rows::MethodSemantics>() {
            self.is_visible(module.get(id).method.token())
        } else if let Some(Table::Property | Table::Event) = token.table() {
            module.accessors(token).any(|(_, accessor)| self.is_visible(accessor.token()))
        } else {
            true
        }
    }

    /// Whether a type, or the type of a member, is or lies in one that no source can name.
    pub fn is_in_generated_type(&self, definition: Token) -> bool {
        let module = self.module;
        let start = module.declared_member(definition).map_or(definition, |(it, _)| it.token());
        module.nesting(start).filter_map(Token::id).any(|id: TypeDefId| {
            module.string(module.get(id).name).starts_with('<') && !self.is_visible(id.token())
        })
    }

    fn is_shared(&self, token: Token, name: Str) -> bool {
        let viewer =
            Viewer { is_inside: false, is_derived: true, sees_internals: self.has_friends };
        let is_accessible = self.module.visibility(token).admits(viewer);
        is_accessible && !self.is_injected(name)
    }

    fn is_injected(&self, name: Str) -> bool {
        self.module.string(name).starts_with(INJECTED_PREFIX)
    }
}
