//! Puts the comparison before a setter's code, and the events into it.

use weft_model::il::{Body, Instruction, Item, Local, Op};
use weft_model::signature::TypeSig;
use weft_model::{FieldId, Module};
use weft_toolkit::build::Cursor;
use weft_toolkit::coverage::exempt_branches;
use weft_toolkit::wrap::Rebuild;

use super::compare::{append, argument};
use super::exits::{self, Exits};
use super::{Announcer, Callee, Emitter, Host, Result, drop_result};
use crate::property_changed::hooks::Arguments;
use crate::property_changed::invoker::Form;
use crate::property_changed::plan::{Notice, Reader, Setter, Value, names_field};

/// A property's value, as one setter reads it.
struct Reading {
    of: TypeSig,
    is_boxable: bool,
    /// Loads the value that it has now.
    now: Vec<Instruction>,
    before: Local,
}

impl<'r> Emitter<'_, 'r> {
    pub(super) fn rewrite_setter(
        &mut self,
        module: &mut Module,
        host: &Host,
        announcer: Announcer,
        setter: &Setter<'r>,
    ) -> Result<()> {
        let mut body = module.body(setter.method)?;
        let stores = setter.field.map(|it| stores(module, &body, it)).unwrap_or_default();
        let exits = match stores.is_empty() {
            true => exits::find(module, &body, setter.check.is_some())?,
            false => None,
        };
        let may_refuse = exits.as_ref().is_some_and(|it| it.acceptances.is_some());

        // The new code is written into the emptied body, which lends it labels and locals, and taken out again.
        let mut rebuild = Rebuild::begin(&mut body);
        let end = body.new_label();
        body.hide_source();
        let mut old = None;
        if let Some((value, comparison)) = &setter.check {
            // The old value is the one that this class's getter gives, whatever an heir makes of it.
            let now = self.read(module, &mut body, host, value, Op::Call)?;
            let mut on_entry = now.clone();
            if may_refuse {
                let copy = body.add_local(self.index.importer(module).signature(&value.of)?);
                append(&mut body, &now).emit(Op::Stloc, copy);
                on_entry = vec![Instruction::new(Op::Ldloc, copy)];
            }
            let differs = body.new_label();
            let compared = (host, &value.of, &**comparison);
            self.unguarded_compare(
                module,
                &mut body,
                compared,
                [&on_entry, &[argument(1)]],
                differs,
            )?;
            body.emit(Op::Ret, ()).place(differs);
            old = Some((compared, on_entry, now));
        }
        let mut readings = Vec::new();
        for notice in &setter.notices {
            let value = notice.value.as_ref();
            readings
                .push(value.map(|it| self.read_before(module, &mut body, host, it)).transpose()?);
        }
        let is_accepted = may_refuse.then(|| body.add_local(TypeSig::BOOLEAN));
        if let Some(is_accepted) = is_accepted {
            body.emit(Op::LdcI4, 0).emit(Op::Stloc, is_accepted);
        }
        exempt_branches(module, self.index.references, &mut body, 0)?;
        let prologue = std::mem::take(&mut body.items);

        if let Some(is_accepted) = is_accepted {
            let announce = body.new_label();
            body.emit(Op::Ldloc, is_accepted).emit(Op::Brtrue, announce);
            if let Some((compared, on_entry, now)) = &old {
                self.unguarded_compare(module, &mut body, *compared, [on_entry, now], announce)?;
            }
            body.emit(Op::Br, end).place(announce);
        }
        if let Some(flag) = announcer.flag.filter(|_| setter.sets_flag) {
            host.call(body.load_argument(0).emit(Op::LdcI4, 1), flag);
        }
        for (notice, reading) in setter.notices.iter().zip(&readings) {
            self.announce(module, &mut body, (host, announcer), notice, reading.as_ref())?;
        }
        exempt_branches(module, self.index.references, &mut body, 0)?;
        let mut events = std::mem::replace(&mut body.items, std::mem::take(&mut rebuild.original));

        match exits {
            Some(exits) => {
                events.push(Item::Label(end));
                insert_at_end(&mut body, &exits, is_accepted, &events);
            }
            None => insert_after(&mut body, &stores, &events),
        }
        body.items.splice(..0, prologue);
        rebuild.end(&mut body);
        Ok(module.set_body(setter.method, &body)?)
    }

    /// The instructions that load a value. Appends to `body` what has to run before them.
    fn read(
        &mut self,
        module: &mut Module,
        body: &mut Body,
        host: &Host,
        value: &Value<'r>,
        call: Op,
    ) -> Result<Vec<Instruction>> {
        Ok(match &value.reader {
            Reader::Field(field) => {
                vec![argument(0), Instruction::new(Op::Ldfld, host.member(module, *field))]
            }
            Reader::Getter { method, returns_reference } => {
                let home = self.index.types(module).module(method.owner.definition.home);
                let call = match (host.value_type, home.has_body(method.id)) {
                    (Some(_), _) => Op::Call,
                    (None, false) => Op::Callvirt,
                    (None, true) => call,
                };
                let mut code =
                    vec![argument(0), Instruction::new(call, self.method(module, method)?)];
                if *returns_reference {
                    let of = self.index.importer(module).token(&value.of)?;
                    code.push(Instruction::new(Op::Ldobj, of));
                }
                self.unguarded_read(module, host, &value.of, code)?
            }
            Reader::Default => {
                let of = self.index.importer(module).signature(&value.of)?;
                let (token, blank) = (module.type_token(&of), body.add_local(of));
                body.emit(Op::Ldloca, blank).emit(Op::Initobj, token);
                vec![Instruction::new(Op::Ldloc, blank)]
            }
        })
    }

    fn read_before(
        &mut self,
        module: &mut Module,
        body: &mut Body,
        host: &Host,
        value: &Value<'r>,
    ) -> Result<Reading> {
        let now = self.read(module, body, host, value, Op::Callvirt)?;
        let of = self.index.importer(module).signature(&value.of)?;
        let before = body.add_local(of.clone());
        append(body, &now).emit(Op::Stloc, before);
        Ok(Reading { of, is_boxable: value.is_boxable, now, before })
    }

    fn announce(
        &mut self,
        module: &mut Module,
        body: &mut Body,
        (host, Announcer { mut invoker, form, .. }): (&Host, Announcer),
        notice: &Notice<'r>,
        reading: Option<&Reading>,
    ) -> Result<()> {
        for hook in &notice.hooks {
            body.load_argument(0);
            if let Some(reading) = reading {
                reading.load_pair(module, body, hook.arguments);
            }
            host.call(body, host.callee(module, hook.method));
        }
        if !notice.is_raised {
            return Ok(());
        }

        body.load_argument(0);
        if form == Form::SenderAndArguments {
            host.load_sender(body);
        }
        if matches!(form, Form::SenderAndArguments | Form::Arguments) {
            body.emit(Op::Ldsfld, self.event_arguments(module, &notice.name)?);
        } else {
            body.emit(Op::Ldstr, module.literal(&notice.name)?);
        }
        if let Some(reading) = reading {
            let arguments = match form {
                Form::NameAndValues if reading.is_boxable => Arguments::Values,
                Form::NameAndValues | Form::NameAndObjects => Arguments::Objects,
                _ => Arguments::None,
            };
            reading.load_pair(module, body, arguments);
            if module.method_sig(invoker.token)?.generic_count != 0 {
                let of = if reading.is_boxable { reading.of.clone() } else { TypeSig::OBJECT };
                invoker =
                    Callee { token: module.method_spec(invoker.token, &[of]).token(), ..invoker };
            }
        }
        host.call(body, invoker);
        drop_result(module, body, invoker.token)
    }
}

impl Reading {
    /// Loads the values before and after.
    fn load_pair(&self, module: &mut Module, body: &mut Body, arguments: Arguments) {
        let needs_box = self.of.is_value_type() || matches!(self.of, TypeSig::TypeParam(_));
        for value in [&[Instruction::new(Op::Ldloc, self.before)][..], &self.now] {
            match arguments {
                Arguments::None => return,
                Arguments::Objects if !self.is_boxable => body.emit(Op::Ldnull, ()),
                Arguments::Objects if needs_box => {
                    append(body, value).emit(Op::Box, module.type_token(&self.of))
                }
                Arguments::Objects | Arguments::Values => append(body, value),
            };
        }
    }
}

/// The positions of the instructions that give the field a value, in order.
fn stores(module: &Module, body: &Body, field: FieldId) -> Vec<usize> {
    let (mut found, mut has_address) = (Vec::new(), false);
    for (position, item) in body.items.iter().enumerate() {
        let Item::Instruction(instruction) = item else { continue };
        let is = |op| instruction.op == op && names_field(module, instruction.token(), field);
        if is(Op::Stfld) || has_address && instruction.op == Op::Initobj {
            found.push(position);
        }
        has_address = is(Op::Ldflda);
    }
    found
}

/// `events` has no labels, so it can stand more than once.
fn insert_after(body: &mut Body, stores: &[usize], events: &[Item]) {
    let mut cursor = Cursor::new(body);
    while cursor.advance().is_some() {
        if stores.binary_search(&cursor.position()).is_ok() {
            cursor.after().items.extend_from_slice(events);
        }
    }
}

/// Coverage tools count a branch where it lands, after any `br`. So each way out keeps a `nop` of its own.
fn insert_at_end(body: &mut Body, exits: &Exits, is_accepted: Option<Local>, events: &[Item]) {
    let shared = body.new_label();
    let mut cursor = Cursor::new(body);
    while let Some(instruction) = cursor.advance() {
        let position = cursor.position();
        if position == exits.last {
            cursor.before().emit(Op::Nop, ()).place(shared).items.extend_from_slice(events);
        } else if instruction.op == Op::Ret {
            cursor.replace().emit(Op::Nop, ()).emit(Op::Br, shared);
        } else if cursor.unit().any(|(_, it)| it.op == Op::Tail) {
            let call: Vec<_> =
                cursor.unit().map(|(_, it)| it).filter(|it| it.op != Op::Tail).collect();
            append(cursor.replace(), &call);
        }
        if let (Some(is_accepted), Some(acceptances)) = (is_accepted, &exits.acceptances)
            && acceptances.contains(&position)
        {
            cursor.after().emit(Op::LdcI4, 1).emit(Op::Stloc, is_accepted);
        }
    }
}
