//! A field's initialiser is a part of its type's constructors, and so does not come along with a copy of the field.

use weft_model::il::Op;
use weft_model::{Module, Token, TypeDefId};

use crate::libraries::Row;
use crate::wire::Reply;
use crate::{Call, codes};

/// A copy of a field that got a value in a constructor.
pub(crate) struct Unassigned {
    original: String,
    /// The field, and the accessors that can set it.
    copies: Vec<Token>,
}

/// Whether a constructor of the type assigns the field, or calls the method.
fn is_assigned(module: &Module, owner: TypeDefId, member: Token) -> bool {
    let Some((_, name)) = module.member_parts(member) else { return false };
    let is_member = |token| {
        module.member_parts(token).is_some_and(|(parent, other)| {
            module.generic_definition(parent) == owner.token()
                && module.string(other) == module.string(name)
        })
    };
    let constructors = module
        .methods(owner)
        .filter(|&it| matches!(module.string(module.get(it).name), ".ctor" | ".cctor"));
    let mut bodies = constructors.filter_map(|it| module.raw_body(it).ok().flatten());
    bodies.any(|body| {
        body.instructions().flatten().map(|it| it.instruction).any(|it| {
            matches!(it.op, Op::Stfld | Op::Stsfld | Op::Call | Op::Callvirt)
                && is_member(it.token())
        })
    })
}

impl Call<'_> {
    pub(crate) fn note_initializer(
        &mut self,
        field: Row,
        name: String,
        copies: &[Token],
    ) -> Reply<()> {
        let source = self.module_of(field.library)?;
        let owner = source.declared_member(field.token).map(|(owner, _)| owner);
        if owner.is_some_and(|it| is_assigned(source, it, field.token)) {
            self.run.unassigned.push(Unassigned { original: name, copies: copies.to_vec() });
        }
        Ok(())
    }

    pub(crate) fn check_initializers(&mut self) {
        for Unassigned { original, copies } in std::mem::take(&mut self.run.unassigned) {
            let module = &*self.module;
            let first = copies.first().filter(|&&it| module.contains(it));
            let Some((owner, name)) = first.and_then(|&it| module.declared_member(it)) else {
                continue;
            };
            if !copies.iter().any(|&it| module.contains(it) && is_assigned(module, owner, it)) {
                let (enhancer, name, class) =
                    (self.run.name, module.string(name), module.type_name(owner));
                let message = format!(
                    "The enhancer {enhancer} copied {original} without its initialiser, which is part of a constructor, \
                     so {class}::{name} starts as null or zero. Assign it in a constructor of {class}, with AddEntryCodeAfterBase."
                );
                let warning = codes::LOST_INITIALIZER.warning(message);
                self.said.push(warning.at(module.type_location(owner)).into());
            }
        }
    }
}
