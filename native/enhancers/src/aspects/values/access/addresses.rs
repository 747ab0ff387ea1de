//! Advice for code that takes the address of a field.

use weft_model::flags::field;
use weft_model::il::Op;
use weft_toolkit::Failure;
use weft_toolkit::build::Consumer;
use weft_toolkit::types::Scope;

use super::{Access, Rewriter};
use crate::aspects::advice::Kind;
use crate::aspects::values::address::{Usage, usage};
use crate::aspects::values::edits::Code;

const BY_REFERENCE: &str = "this code takes a reference to the field, and no advice runs where that is used; use a local, and assign the field from it";

impl<'r> Rewriter<'_, 'r> {
    pub(super) fn address(&mut self, access: &mut Access<'_, '_, 'r>) -> Result<(), Failure> {
        let uses = self.uses_of_address(access)?;
        let has = |wanted: &[Usage]| uses.iter().any(|(_, it)| wanted.contains(it));
        if has(&[Usage::Escape]) {
            self.warn(access, &[Kind::OnValue, Kind::OnGet], BY_REFERENCE);
            return Ok(());
        }
        let writes =
            has(&[Usage::Store, Usage::Clear, Usage::Construct, Usage::StorePart, Usage::Change]);
        if has(&[Usage::Watch]) {
            self.warn(access, &[Kind::OnGet], BY_REFERENCE);
        } else if has(&[Usage::Read, Usage::Change]) {
            self.read_at_once(access, writes)?;
        } else {
            for (consumer, _) in uses.iter().filter(|it| it.1 == Usage::Load) {
                if let Some(call) = self.gate(access, Kind::OnGet, false)? {
                    call.emit(&mut self.edits.at(consumer.position).after);
                }
            }
        }
        uses.into_iter().try_for_each(|(consumer, usage)| self.write(access, consumer, usage))?;
        self.assigned.extend(writes.then_some(access.gates.advised.field));
        Ok(())
    }

    fn uses_of_address(
        &self,
        access: &Access<'_, '_, 'r>,
    ) -> Result<Vec<(Consumer, Usage)>, Failure> {
        let (module, field) = (&*self.module, access.gates.advised.field);
        let (trail, scope) =
            (self.follow(access)?, Scope::new(self.index.types(module), self.method)?);
        let name = module.string(module.get(self.method).name);
        // An `init` accessor can write it too.
        let is_frozen = module.get(field).flags & field::INIT_ONLY != 0
            && !name.starts_with('.')
            && !name.contains("set_");
        let lost = if is_frozen { Usage::Watch } else { Usage::Escape };
        let Some(trail) = trail else {
            let Access { position, instruction, .. } = *access;
            return Ok(vec![(
                Consumer { position, instruction, operand: 0, is_part: false },
                lost,
            )]);
        };
        let mut uses = Vec::new();
        for consumer in trail.consumers {
            uses.extend(usage(&scope, consumer)?.map(|usage| match usage {
                Usage::Load if trail.is_alone => (consumer, usage),
                Usage::Load | Usage::Read if !trail.is_kept => (consumer, Usage::Read),
                Usage::Load | Usage::Read | Usage::Watch => (consumer, Usage::Watch),
                Usage::Change if is_frozen => (consumer, Usage::Read),
                _ if usage == Usage::Escape || !trail.is_alone => (consumer, lost),
                _ => (consumer, usage),
            }));
        }
        Ok(uses)
    }

    /// Advice that changes what is read has the code work on a copy, which it can only if that writes nothing.
    fn read_at_once(
        &mut self,
        access: &mut Access<'_, '_, 'r>,
        writes: bool,
    ) -> Result<(), Failure> {
        let changes = access.gates.advice(Kind::OnGet).any(|it| it.changes_value());
        if changes && writes {
            let reason = "this code changes the struct in place, so advice cannot change what it reads; copy the struct to \
                          a local, and assign the field from that";
            self.warn(access, &[Kind::OnGet], reason);
            return Ok(());
        }
        let Some(call) = self.gate(access, Kind::OnGet, false)? else { return Ok(()) };
        let (of, code) =
            (self.module.type_token(&access.of), &mut self.edits.at(access.position).after);
        if changes {
            let copy = self.body.add_local(access.of.clone());
            call.emit(code.emit(Op::Ldobj, of)).emit(Op::Stloc, copy).emit(Op::Ldloca, copy);
        } else {
            call.emit(code.emit(Op::Dup, ()).emit(Op::Ldobj, of)).emit(Op::Pop, ());
        }
        Ok(())
    }

    /// A whole value is advised before it is stored, and a change in place when it has been made, and undone if refused.
    fn write(
        &mut self,
        access: &mut Access<'_, '_, 'r>,
        consumer: Consumer,
        usage: Usage,
    ) -> Result<(), Failure> {
        let is_in_place = match usage {
            Usage::StorePart | Usage::Change => true,
            Usage::Clear if self.is_initialiser(access) => return Ok(()),
            Usage::Store | Usage::Clear | Usage::Construct => false,
            _ => return Ok(()),
        };
        let Some(call) = self.gate(access, Kind::OnValue, is_in_place)? else { return Ok(()) };
        let of = self.module.type_token(&access.of);
        if is_in_place {
            let address = self.body.add_local(access.of.clone().by_ref());
            self.edits.at(access.position).after.emit(Op::Dup, ()).emit(Op::Stloc, address);
            let old = self.old_values.entry(access.of.clone());
            let old = *old.or_insert_with(|| self.body.add_local(access.of.clone()));
            let (edit, mut after) = (self.edits.at(consumer.position), Code::default());
            edit.before.emit(Op::Ldloc, address).emit(Op::Ldobj, of).emit(Op::Stloc, old);
            call.emit(after.emit(Op::Ldloc, address).emit(Op::Ldloc, old));
            edit.around.push(after);
            return Ok(());
        }
        let edit = self.edits.at(consumer.position);
        match usage {
            Usage::Clear => {
                let value = self.body.add_local(access.of.clone());
                edit.before.emit(Op::Ldloca, value);
                call.emit(edit.after.emit(Op::Ldloc, value)).emit(Op::Stobj, of)
            }
            Usage::Construct => {
                edit.is_removed = true;
                call.emit(edit.after.emit(Op::Newobj, consumer.instruction.operand))
                    .emit(Op::Stobj, of)
            }
            _ => call.emit(&mut edit.before),
        };
        Ok(())
    }
}
