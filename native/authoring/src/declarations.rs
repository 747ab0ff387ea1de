//! Adds and removes declarations.

use weft_model::il::{Instruction, Item, Op, Operand};
use weft_model::{MethodId, Table, Token, rows};
use weft_toolkit::build::TypeBuilder;

use crate::Call;
use crate::definitions::{param_row, row_of};
use crate::libraries::Library;
use crate::protocol::{Kind, Verb};
use crate::wire::{Arguments, Handle, Refusal, Reply, Value};

impl Call<'_> {
    pub(crate) fn edit_declaration(
        &mut self,
        verb: Verb,
        subject: Handle,
        arguments: Arguments<'_>,
    ) -> Reply {
        if verb >= Verb::SetName {
            // Their text may name what is about to change.
            self.run.templates.clear();
        }
        if matches!(
            verb,
            Verb::AddParameter | Verb::SetFlags | Verb::SetType | Verb::SetBaseType | Verb::Remove
        ) {
            self.note_reshaping(subject.token());
        }
        match verb {
            Verb::Add => return self.add(subject, arguments.0),
            Verb::AddCopy => {
                return self.add_copy(subject, arguments.handle(0)?, arguments.get(1)?.as_text());
            }
            Verb::AddParameter => {
                return self.add_parameter(subject, &arguments.text(0)?, arguments.handle(1)?);
            }
            Verb::AddResource => {
                return self.add_resource(&arguments.text(0)?, arguments.bytes(1)?);
            }
            Verb::AddReference => return self.add_reference(&arguments.text(0)?),
            Verb::AddInterface => {
                let parsed = self.parse_type(subject.token(), arguments.0)?;
                TypeBuilder::new(self.module, subject.id()?).interface(&parsed);
            }
            Verb::AddConstraint => {
                let (owner, constraint) = (subject.id()?, self.import_token(arguments.handle(0)?)?);
                if self.relation(subject, arguments.handle(0)?)?.is_none() {
                    self.module.add(rows::GenericParamConstraint { owner, constraint });
                }
            }
            Verb::AddOverride => {
                let (body, slot) = (subject.method()?, self.member_token(arguments.handle(0)?)?);
                let (class, slot) =
                    (self.module.declaring_type(body), self.module.uninstantiated(slot));
                if self.module.is_static(body) {
                    self.module.add(rows::MethodImpl {
                        class,
                        body: body.token(),
                        declaration: slot,
                    });
                } else {
                    TypeBuilder::new(self.module, class).implement_with(body, slot);
                }
            }
            Verb::SetName => self.rename(subject, &arguments.text(0)?)?,
            Verb::SetNamespace => self.move_to_namespace(subject.id()?, &arguments.text(0)?)?,
            Verb::SetFlags => self.set_flags(subject, "flags", arguments.number(0)?)?,
            Verb::SetImplFlags => self.set_flags(subject, "impl_flags", arguments.number(0)?)?,
            Verb::SetType => self.set_type(subject, arguments.handle(0)?)?,
            Verb::SetBaseType => self.set_base_type(subject.id()?, arguments.handle(0)?)?,
            Verb::SetConstant => self.set_constant(subject, arguments.get(0)?)?,
            Verb::SetContents => {
                self.set_contents(subject.id()?, arguments.bytes(0)?)?;
                self.run.has_replaced_resource = true;
            }
            Verb::Remove => self.remove(subject)?,
            Verb::RemoveConstant => self.remove_constant(row_of(self.module, subject)),
            Verb::RemoveInterface | Verb::RemoveConstraint => {
                self.remove_relation(subject, arguments.handle(0)?)?;
            }
            _ => return Err(Refusal::protocol()),
        }
        Ok(Value::Null)
    }

    /// The definition's row, which a parameter may first have to get.
    pub(crate) fn row_to_change(&mut self, subject: Handle) -> Reply<Token> {
        let row = row_of(self.module, subject);
        if !row.is_null() {
            return Ok(row);
        }
        Ok(self.module.add_param(subject.method()?, subject.index as u16, "", 0).token())
    }

    fn add(&mut self, subject: Handle, text: &[Value]) -> Reply {
        let (source, target) = (self.render(text, None)?.source(), self.row_to_change(subject)?);
        let declared = self.run.patcher.apply_to(self.module, self.references, target, &source)?;
        let is_member = |token: &Token| self.module.declared_member(*token).is_some();
        if subject.kind != Kind::Type && declared.iter().any(is_member) {
            return Refusal::argument(
                "A field, method, property or event belongs to a type. Call Add on that type.",
            );
        }
        if declared.iter().any(|it| it.table() == Some(Table::TypeDef)) {
            // The new type hides one of its name in the references.
            self.run.templates.clear();
        }
        Ok(Library::OWN.all(declared))
    }

    fn add_parameter(&mut self, method: Handle, name: &str, of: Handle) -> Reply {
        crate::renames::check_name(name)?;
        let (id, of) = (method.method()?, self.import_value_type(of)?);
        if self.module.params(id).any(|it| self.module.string_is(self.module.get(it).name, name)) {
            let method = self.text(method)?;
            return Refusal::argument(format!(
                "{method} already has a parameter '{name}'. Choose another name."
            ));
        }
        let mut signature = self.module.method_sig(id.token())?;
        signature.params.push(of);
        self.set_signature(id.token(), &signature.encode())?;
        let sequence = signature.params.len() as u16;
        self.module.add_param(id, sequence, name, 0);
        Ok(Value::Handle(Handle::new(Kind::Parameter, method.row(), sequence.into())))
    }

    fn remove(&mut self, subject: Handle) -> Reply<()> {
        let token = subject.token();
        match subject.kind {
            Kind::Assembly => Refusal::operation("The assembly itself cannot be removed."),
            Kind::TypeParameter => Refusal::operation(
                "A type parameter cannot be removed. Add a type or a method without it, and remove this one.",
            ),
            Kind::Parameter => self.remove_parameter(subject),
            _ => {
                let accessors = self.module.accessors(token).map(|(_, it)| it);
                let methods: Vec<MethodId> = accessors.chain(token.id()).collect();
                for method in methods {
                    // An accessor may have gone before its property.
                    if self.module.contains(method.token()) {
                        self.remove_method(method)?;
                    }
                }
                self.module.remove(token);
                Ok(())
            }
        }
    }

    fn remove_parameter(&mut self, parameter: Handle) -> Reply<()> {
        let (method, sequence) = (parameter.method()?, parameter.index as u16);
        let (name, owner) = (self.text(parameter)?, self.module.method_name(method));
        if sequence == 0 {
            return Refusal::operation("A result cannot be removed. Set ReturnType to void.");
        } else if self.run.bodies.is_pending(method) {
            return Refusal::operation(format!(
                "{owner} has edits that count its parameters as they are. Call ApplyEdits before you remove '{name}'."
            ));
        }
        let mut signature = self.module.method_sig(method.token())?;
        let removed = sequence - u16::from(!signature.has_implicit_this());
        if self.module.has_body(method) {
            let mut body = self.module.body(method)?;
            for item in &mut body.items {
                let Item::Instruction(Instruction {
                    op: Op::Ldarg | Op::Ldarga | Op::Starg,
                    operand: Operand::Variable(number),
                }) = item
                else {
                    continue;
                };
                if *number == removed {
                    return Refusal::operation(format!(
                        "The code of {owner} still uses the parameter '{name}'. Replace those instructions, and call ApplyEdits first."
                    ));
                }
                *number -= u16::from(*number > removed);
            }
            self.module.set_body(method, &body)?;
        }
        signature.params.remove(usize::from(sequence) - 1);
        self.set_signature(method.token(), &signature.encode())?;
        if let Some(row) = param_row(self.module, parameter) {
            self.module.remove(row);
        }
        for id in self.module.params(method).collect::<Vec<_>>() {
            if self.module.get(id).sequence > sequence {
                self.module.update(id, |row| row.sequence -= 1);
            }
        }
        Ok(())
    }

    /// The row that joins a type to this interface, or a type parameter to this constraint.
    fn relation(&self, subject: Handle, to: Handle) -> Reply<Option<Token>> {
        let (module, token) = (&*self.module, subject.token());
        let interfaces = module.rows_about::<rows::InterfaceImpl>(token);
        let constraints = module.rows_about::<rows::GenericParamConstraint>(token);
        let mut all = (interfaces.map(|(id, row)| (id.token(), row.interface)))
            .chain(constraints.map(|(id, row)| (id.token(), row.constraint)));
        Ok(all.find(|&(_, named)| self.names_type(named, to)).map(|(row, _)| row))
    }

    fn names_type(&self, token: Token, of: Handle) -> bool {
        self.type_ref_at(Library::OWN.row(token)).is_ok_and(|it| it == Value::Handle(of))
    }

    /// The explicit implementations of an interface stay, as plain methods.
    fn remove_relation(&mut self, subject: Handle, to: Handle) -> Reply<()> {
        let Some(row) = self.relation(subject, to)? else {
            return Refusal::argument(format!(
                "{} does not itself list {}. Pass one of its Interfaces or Constraints.",
                self.text(subject)?,
                self.text(to)?
            ));
        };
        let overrides = self.module.rows_about::<rows::MethodImpl>(subject.token()).filter(|it| {
            let slot = self.module.member_parts(it.1.declaration);
            slot.is_some_and(|(interface, _)| self.names_type(interface, to))
        });
        let doomed: Vec<_> = overrides.map(|(id, _)| id.token()).chain([row]).collect();
        doomed.into_iter().for_each(|it| self.module.remove(it));
        Ok(())
    }
}
