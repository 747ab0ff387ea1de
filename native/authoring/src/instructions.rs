//! Questions about instructions, and code that goes between them.

use weft_model::il::{Item, Label, Op, Operand};
use weft_model::signature::Primitive;
use weft_model::{MethodId, Table, Token};
use weft_syntax::{Names, Printer};

use crate::Call;
use crate::wire::{Handle, Kind, Refusal, Reply, Value};

impl Call<'_> {
    pub(crate) fn instructions(&mut self, method: MethodId) -> Reply {
        if !self.module.has_body(method) {
            return Ok(Value::List(Vec::new()));
        }
        let number = self.run.bodies.open(self.module, method)?;
        let all = 0..self.run.bodies.numbered(number)?.len();
        Ok(Value::List(all.map(|index| Value::handle(Kind::Instruction, number, index)).collect()))
    }

    pub(crate) fn about_instruction(&mut self, verb: &str, subject: Handle) -> Reply {
        let open = self.run.bodies.get(subject)?;
        let instruction = open.instruction(subject.index)?;
        let target = |label: &Label| -> Value {
            open.target_of(*label).map(|index| Value::Handle(Handle { index, ..subject })).into()
        };
        Ok(match (verb, instruction.operand) {
            ("opCode", _) => instruction.op.encoding().into(),
            (_, Operand::None | Operand::Verbatim(..)) => Value::Null,
            (_, Operand::Int(number)) => number.cast_unsigned().into(),
            (_, Operand::Long(number)) => Value::Scalar(Primitive::Int64, number.cast_unsigned()),
            (_, Operand::Single(bits)) => Value::Scalar(Primitive::Single, bits.into()),
            (_, Operand::Double(bits)) => Value::Scalar(Primitive::Double, bits),
            (_, Operand::Variable(slot)) if is_local(instruction.op) => {
                Value::handle(Kind::Local, subject.id, slot.into())
            }
            (_, Operand::Variable(number)) => {
                let method = open.method.token();
                match number.checked_sub(self.module.call_shape(method)?.has_implicit_this.into()) {
                    Some(position) => Value::handle(Kind::Parameter, method.0, position.into()),
                    None => number.into(),
                }
            }
            (_, Operand::Label(label)) => target(&label),
            (_, Operand::Switch(_)) => {
                Value::List(open.body.targets(&instruction).iter().map(target).collect())
            }
            (_, Operand::String(literal)) => {
                Value::Text(self.module.user_string(literal)?.collect())
            }
            (_, Operand::Token(token)) => match token.table() {
                Some(Table::TypeDef | Table::TypeRef | Table::TypeSpec) => {
                    self.type_ref_of(token)?
                }
                Some(Table::StandAloneSig) => Value::Null,
                _ => Value::handle(Kind::MemberRef, token.0, 0),
            },
        })
    }

    pub(crate) fn instruction_text(&self, subject: Handle) -> Reply<String> {
        let open = self.run.bodies.get(subject)?;
        Ok(Printer::new(self.module).instruction(&open.body, open.instruction(subject.index)?)?)
    }

    pub(crate) fn insert(&mut self, verb: &str, subject: Handle, text: &[Value]) -> Reply {
        let items = self.fragment(subject.id, text, (verb == "before").then_some(subject.index))?;
        let (open, number) = (self.run.bodies.get_mut(subject)?, subject.index);
        match verb {
            "before" => open.edit(open.first_of_unit(number))?.before.extend(items),
            "after" => open.edit(open.last_of_unit(number))?.after.extend(items),
            _ if open.edit(number)?.instead.replace(items).is_none() => {}
            _ => {
                let message = "This instruction has already been replaced. Use InsertBefore or InsertAfter to add more.";
                return Err(Refusal::Operation(message.to_owned()));
            }
        }
        Ok(Value::Null)
    }

    pub(crate) fn add_local(&mut self, subject: Handle, text: &[Value]) -> Reply {
        let (number, text) = (self.body_of(subject)?, self.render(text, None)?);
        let of = self.patcher.parse_type(
            self.module,
            self.references,
            Token(subject.id),
            &text.source,
        )?;
        let open = self.run.bodies.numbered(number)?;
        (open.is_edited, open.body.init_locals) = (true, true);
        Ok(Value::handle(Kind::Local, number, open.body.add_local(of).0.into()))
    }

    pub(crate) fn body_of(&mut self, method: Handle) -> Reply<u32> {
        self.run.bodies.open(self.module, Token(method.id).id().ok_or_else(Refusal::protocol)?)
    }

    /// Assembles instructions for the open body with this number. If they go `before` an instruction, their own
    /// branches to it lead to their end: other branches run them first, and these would loop.
    pub(crate) fn fragment(
        &mut self,
        number: u32,
        text: &[Value],
        before: Option<u32>,
    ) -> Reply<Vec<Item>> {
        let mut text = self.render(text, Some(number))?;
        let open = self.run.bodies.numbered(number)?;
        let (start, end) =
            (before.map(|it| open.label_before(it)).transpose()?, open.body.new_label());
        text.labels.iter_mut().filter(|(_, it)| Some(*it) == start).for_each(|(_, it)| *it = end);
        let names =
            Names { arguments: &text.arguments, locals: &text.locals, labels: &text.labels };
        let place = (open.method, &mut open.body);
        let mut items =
            self.patcher.fragment(self.module, self.references, place, names, &text.source)?;
        items.push(Item::Label(end));
        Ok(items)
    }
}

pub(crate) fn is_local(op: Op) -> bool {
    matches!(op, Op::Ldloc | Op::Ldloca | Op::Stloc)
}
