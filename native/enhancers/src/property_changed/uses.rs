//! What the methods of a class do with its members.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use weft_model::il::{Instruction, Op, OperandKind};
use weft_model::{FieldId, Home, MethodId, Token, Unresolved};

use super::class::Class;

#[derive(Default)]
pub(super) struct Uses {
    /// The methods of the class that it calls or makes delegates of.
    pub calls: Vec<MethodId>,
    /// The same for the methods of other types.
    pub outside_calls: Vec<Instruction>,
    pub reads: Vec<FieldId>,
    pub stores: Vec<FieldId>,
}

impl Class<'_, '_> {
    pub fn uses(&self, method: MethodId) -> Result<Rc<Uses>, Unresolved> {
        if let Some(known) = self.uses.borrow().get(&method) {
            return Ok(known.clone());
        }
        self.note_studied(method);
        let (mut uses, resolver) = (Uses::default(), self.types.resolver);
        for decoded in self.module.raw_body(method)?.iter().flat_map(|body| body.instructions()) {
            let instruction = decoded?.instruction;
            let token = instruction.token();
            match instruction.op {
                Op::Ldfld | Op::Ldflda if self.declares(token) => {
                    uses.reads.push(resolver.resolve_field(Home::Own, token)?.id);
                }
                Op::Stfld if self.declares(token) => {
                    uses.stores.push(resolver.resolve_field(Home::Own, token)?.id);
                }
                op if op.operand() != OperandKind::Method => {}
                _ if self.declares(token) => {
                    let callee = resolver.resolve_method(Home::Own, token)?;
                    uses.calls.extend((callee.home == Home::Own).then_some(callee.id));
                }
                _ => uses.outside_calls.push(instruction),
            }
        }
        Ok(self.uses.borrow_mut().entry(method).or_insert(Rc::new(uses)).clone())
    }

    /// An edit to the method's code could change what the class announces.
    fn note_studied(&self, method: MethodId) {
        if let Ok(mut studied) = self.project.studied.lock() {
            studied.push(method);
        }
    }

    /// A method and all those of the class that it leads to.
    pub fn reach(&self, start: MethodId) -> Result<Vec<Rc<Uses>>, Unresolved> {
        let (mut reached, mut seen, mut next) = (vec![self.uses(start)?], FxHashSet::default(), 0);
        while let Some(uses) = reached.get(next).cloned() {
            for &callee in uses.calls.iter().filter(|&&it| it != start && seen.insert(it)) {
                reached.push(self.uses(callee)?);
            }
            next += 1;
        }
        Ok(reached)
    }

    fn declares(&self, member: Token) -> bool {
        let owner = self.module.member_parts(member).map(|(owner, _)| owner);
        owner.is_some_and(|it| self.module.generic_definition(it) == self.id.token())
    }
}

/// The one field that there is, however often it occurs.
pub(super) fn only(mut fields: impl Iterator<Item = FieldId>) -> Option<FieldId> {
    let first = fields.next()?;
    fields.all(|other| other == first).then_some(first)
}
