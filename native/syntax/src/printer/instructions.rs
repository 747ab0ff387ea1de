//! One instruction.

use weft_model::Result;
use weft_model::il::{Body, Instruction, Label, Op, Operand};

use super::Printer;
use crate::literal;

impl Printer<'_> {
    /// The opcode in its full form, and the operand.
    pub fn instruction(&self, body: &Body, instruction: Instruction) -> Result<String> {
        Ok(match self.operand(body, instruction)?.as_str() {
            "" => instruction.op.mnemonic().to_owned(),
            operand => format!("{} {operand}", instruction.op.mnemonic()),
        })
    }

    /// Empty if there is none. Arguments and locals go by number, and labels read `IL_` and their number.
    pub fn operand(&self, body: &Body, instruction: Instruction) -> Result<String> {
        let targets = body.targets(&instruction).iter().copied();
        self.operand_with(instruction, targets.map(offset_label))
    }

    pub(crate) fn operand_with(
        &self,
        instruction: Instruction,
        targets: impl Iterator<Item = String>,
    ) -> Result<String> {
        let float = |bits: u64, size: usize| {
            let bytes = || format!("({})", literal::hex(&bits.to_le_bytes()[..size]));
            literal::float(bits, size == 4).unwrap_or_else(bytes)
        };
        Ok(match instruction.operand {
            Operand::None | Operand::Verbatim(..) => String::new(),
            Operand::Int(value) => value.to_string(),
            Operand::Long(value) => value.to_string(),
            Operand::Single(bits) => float(bits.into(), 4),
            Operand::Double(bits) => float(bits, 8),
            Operand::Variable(number) => number.to_string(),
            Operand::Label(_) => targets.collect(),
            Operand::Switch(_) => format!("({})", targets.collect::<Vec<_>>().join(", ")),
            Operand::String(text) => {
                literal::utf16(&self.module.user_string(text)?.collect::<Vec<_>>())
            }
            Operand::Token(token) if instruction.op == Op::Ldtoken => self.any_token(token)?,
            Operand::Token(token) => self.token(token)?,
        })
    }
}

pub fn offset_label(label: Label) -> String {
    format!("IL_{:04x}", label.0)
}
