//! An index of the methods of a class.

use rustc_hash::FxHashMap;
use weft_model::flags::access;
use weft_model::{MethodId, Module, Token, TypeDefId, rows};

/// The members of one class that can implement an interface, by the name that they would implement.
#[derive(Default)]
pub(crate) struct Members(pub FxHashMap<String, Candidates>);

#[derive(Default)]
pub(crate) struct Candidates {
    /// The declarations that the class implements explicitly.
    pub explicit: Vec<Token>,
    pub public: Vec<MethodId>,
}

impl Members {
    pub fn of(module: &Module, class: TypeDefId) -> Self {
        let mut members = Self::default();
        for (_, row) in module.rows_about::<rows::MethodImpl>(class) {
            if let Some((_, name)) = module.member_parts(row.declaration) {
                members.named(module.string(name)).explicit.push(row.declaration);
            }
        }
        for id in module.methods(class) {
            let row = module.get(id);
            if row.flags & access::MASK == access::PUBLIC {
                members.named(module.string(row.name)).public.push(id);
            }
        }
        members
    }

    fn named(&mut self, name: &str) -> &mut Candidates {
        self.0.entry(name.to_owned()).or_default()
    }
}
