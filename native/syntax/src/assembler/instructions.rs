//! One instruction. Whatever form the text writes, the encoder picks the shortest.

use weft_model::il::{Instruction, Item, Op, Operand, OperandKind};

use super::Assembler;
use super::body::Code;
use crate::{Result, codes, keywords};

impl<'a> Assembler<'a> {
    pub(super) fn instruction(&mut self, code: &mut Code<'a, '_>) -> Result<()> {
        let at = self.text.at();
        let op = keywords::opcode(self.text.next.text)
            .ok_or_else(|| self.text.expected("an instruction"))?;
        self.text.take();
        let operand = match op.operand() {
            kind if kind != OperandKind::None && code.is_fragment && self.text.eat("%") => {
                Operand::None
            }
            _ if op.full().operand() == OperandKind::Variable => {
                Operand::Variable(self.variable(op, code, at)?)
            }
            OperandKind::None | OperandKind::ShortVariable | OperandKind::Variable => Operand::None,
            OperandKind::Byte => Operand::Int(self.text.ranged(0, u8::MAX.into())? as i32),
            OperandKind::ShortInt if self.text.next.text.starts_with("0x") => {
                Operand::Int((self.text.integer(8)? as i8).into())
            }
            OperandKind::ShortInt => {
                Operand::Int(self.text.ranged(i8::MIN.into(), i8::MAX.into())? as i32)
            }
            OperandKind::Int => Operand::Int(self.text.integer(32)? as i32),
            OperandKind::Long => Operand::Long(self.text.integer(64)? as i64),
            OperandKind::Single => Operand::Single(self.text.float(32, self.is_patch)? as u32),
            OperandKind::Double => Operand::Double(self.text.float(64, self.is_patch)?),
            OperandKind::ShortTarget | OperandKind::Target => self.label(code)?.into(),
            OperandKind::Switch => {
                let targets = self.list("(", ")", |this| this.label(code))?;
                code.body.add_switch(targets).into()
            }
            OperandKind::String => {
                let units = self.text.utf16()?;
                self.module
                    .add_user_string(units.iter().copied())
                    .map_err(|cause| self.refused(at, cause))?
                    .into()
            }
            OperandKind::Type => self.type_operand()?.into(),
            OperandKind::Field => self.field_ref()?.into(),
            OperandKind::Method => {
                self.method_ref(matches!(op, Op::Newobj | Op::Callvirt | Op::Ldvirtftn))?.into()
            }
            OperandKind::Member => self.any_ref()?.into(),
            OperandKind::Signature => {
                let (convention, result) = (self.convention()?, self.type_sig()?);
                let signature = self.params(convention, result)?.0;
                self.module.stand_alone_sig(&signature.encode()).into()
            }
        };
        code.items.extend(self.own_span(at).map(Item::Source));
        // A fragment's `ldloc.0` is not the method's.
        let op = if matches!(operand, Operand::Variable(_)) { op.full() } else { op };
        code.items.push(Item::Instruction(Instruction::new(op, operand)));
        Ok(())
    }

    /// The slot of an argument or a local, from the opcode's name, a number or a name.
    fn variable(&mut self, op: Op, code: &mut Code<'a, '_>, at: usize) -> Result<u16> {
        let is_argument = matches!(op.full(), Op::Ldarg | Op::Ldarga | Op::Starg);
        self.used_context |= !is_argument || op.implied().is_none() && self.text.is_name();
        let number = match op.implied() {
            Some(number) => number as u16,
            None if self.text.is_name() => {
                let (at, name) = (self.text.at(), self.text.name()?);
                let argument = code.arguments.get(&name);
                let local = code.locals.get(&name).and_then(|slots| slots.last());
                let message = match (is_argument, argument, local) {
                    (true, Some(&slot), _) | (false, _, Some(&slot)) => return Ok(slot),
                    (true, _, Some(_)) => {
                        format!("'{name}' is a local. Use ldloc, ldloca or stloc.")
                    }
                    (false, Some(_), _) => {
                        format!("'{name}' is a parameter. Use ldarg, ldarga or starg.")
                    }
                    (true, ..) => format!("There is no parameter '{name}' here."),
                    (false, ..) => format!("There is no local '{name}' here."),
                };
                return Err(self.error(codes::UNDEFINED, at, message));
            }
            None => self.text.u16()?,
        };
        if is_argument {
            let message = || {
                format!(
                    "There is no argument {number}: the method has {}, with any 'this'.",
                    code.argument_count
                )
            };
            let exists = usize::from(number) < code.argument_count;
            return if exists {
                Ok(number)
            } else {
                Err(self.error(codes::UNDEFINED, at, message()))
            };
        }
        code.highest_number = code.highest_number.max(Some((number, at)));
        Ok(if code.slots.is_empty() { number } else { number.saturating_add(code.first_slot) })
    }
}
