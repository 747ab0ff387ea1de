//! The code that runs as a method starts and ends, and the code of a whole new body.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use weft_model::il::{
    Body, Handler, HandlerKind, Instruction, Item, Label, Local, Op, Operand, Span,
};
use weft_model::signature::TypeSig;
use weft_model::{FrameworkType, MethodId, Resolver, Token};
use weft_toolkit::wrap::{self, Point};

use crate::Call;
use crate::bodies::OpenBody;
use crate::libraries::Library;
use crate::listing::is_local;
use crate::wire::{Refusal, Reply, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum When {
    Entry,
    AfterBase,
    Return,
    Exit,
}

/// Those of one method, in the order in which they were added.
#[derive(Default)]
pub(crate) struct Hooks(Vec<(When, Hook)>);

impl Hooks {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether they need to know nothing of the body's instructions.
    pub fn only_enclose(&self) -> bool {
        self.0.iter().all(|(when, _)| matches!(when, When::Entry | When::Exit))
    }

    pub fn all(&self) -> impl Iterator<Item = &Hook> {
        self.0.iter().map(|(_, hook)| hook)
    }

    pub fn at(&self, when: When) -> impl Iterator<Item = &Hook> {
        self.0.iter().filter(move |it| it.0 == when).map(|(_, hook)| hook)
    }

    pub fn has(&self, when: When) -> bool {
        self.at(when).next().is_some()
    }

    pub fn slots(&self, when: When) -> BTreeSet<u16> {
        slots(self.at(when).flat_map(Hook::instructions))
    }

    /// The local, if a hook uses it.
    pub fn used(&self, local: Option<Local>) -> Option<Local> {
        local.filter(|it| slots(self.all().flat_map(Hook::instructions)).contains(&it.0))
    }

    fn append(&self, when: When, body: &mut Body, switches: &[Vec<Label>]) {
        self.at(when).for_each(|hook| hook.append_to(body, switches));
    }
}

/// The locals that the code uses.
pub(crate) fn slots(code: impl Iterator<Item = Instruction>) -> BTreeSet<u16> {
    let slot = |it: Instruction| match it.operand {
        Operand::Variable(slot) if is_local(it.op) => Some(slot),
        _ => None,
    };
    code.filter_map(slot).collect()
}

/// Assembled code that can be appended more than once.
pub(crate) struct Hook {
    pub items: Vec<Item>,
    pub handlers: Vec<Handler>,
}

impl Hook {
    pub fn instructions(&self) -> impl Iterator<Item = Instruction> {
        self.items.iter().filter_map(|item| match item {
            Item::Instruction(instruction) => Some(*instruction),
            _ => None,
        })
    }

    /// `switches` are the tables of the body that the code was assembled for.
    pub fn append_to(&self, body: &mut Body, switches: &[Vec<Label>]) {
        let mut fresh = FxHashMap::default();
        for item in &self.items {
            if let Item::Label(own) = item {
                fresh.insert(*own, body.new_label());
            }
        }
        let label = |old: Label| fresh.get(&old).copied().unwrap_or(old);
        for item in &self.items {
            match *item {
                Item::Label(own) => body.place(label(own)),
                Item::Source(_) => continue,
                Item::Instruction(instruction) => {
                    let operand = match instruction.operand {
                        Operand::Label(target) => label(target).into(),
                        Operand::Switch(table) => {
                            let targets = switches.get(table.0 as usize).into_iter().flatten();
                            body.add_switch(targets.copied().map(label).collect()).into()
                        }
                        other => other,
                    };
                    body.emit(instruction.op, operand)
                }
            };
        }
        let span = |Span { start, end }| Span { start: label(start), end: label(end) };
        let handlers = self.handlers.iter().map(|handler| Handler {
            kind: match handler.kind {
                HandlerKind::Filter(start) => HandlerKind::Filter(label(start)),
                other => other,
            },
            protected: span(handler.protected),
            handler: span(handler.handler),
        });
        // They hold none of the body's handlers, and so can stand first.
        body.handlers.splice(..0, handlers);
    }
}

impl Call<'_> {
    pub(crate) fn add_hook(&mut self, method: MethodId, when: When, text: &[Value]) -> Reply<()> {
        self.run.bodies.pending(self.module, method)?;
        let hook = self.assemble(method, text, None)?;
        self.check_outcome_uses(method, &hook, Some(when))?;
        self.run.bodies.pending(self.module, method)?.hooks.0.push((when, hook));
        Ok(())
    }

    /// Refuses a use of the result or the exception where it has no value yet, or where a change would be lost.
    pub(crate) fn check_outcome_uses(
        &self,
        method: MethodId,
        code: &Hook,
        when: Option<When>,
    ) -> Reply<()> {
        let Some(open) = self.run.bodies.find_open(method) else { return Ok(()) };
        for it in code.instructions().filter(|it| is_local(it.op)) {
            let is = |local: Option<Local>| local.map(Operand::from) == Some(it.operand);
            let is_read_on_exit = when == Some(When::Exit) && it.op != Op::Stloc;
            if is(open.result) && !is_read_on_exit && when != Some(When::Return) {
                return Refusal::argument(
                    "Exit code can read the local of GetResultLocal, and the code of AddReturnCode can also change it. No other code can use it.",
                );
            } else if is(open.exception) && !is_read_on_exit {
                return Refusal::argument(
                    "Only exit code can use the local of GetExceptionLocal, and only to read it. To handle an exception, call AddCatch: for an async method or an iterator, on its MoveNext.",
                );
            }
        }
        Ok(())
    }

    pub(crate) fn replace_body(&mut self, method: MethodId, text: &[Value]) -> Reply<()> {
        // An `extern` method can be waiting for just this.
        if !self.module.has_body(method) && !weft_syntax::is_bodiless(self.module, method) {
            self.module
                .set_body(method, Body::default().emit(Op::Ldnull, ()).emit(Op::Throw, ()))?;
        }
        let code = self.assemble_in_body(method, text, None)?;
        if code.instructions().next().is_none() {
            return Refusal::argument(
                "The new body has no instructions. For one that does nothing, write ret.",
            );
        }
        self.open_body(method)?.replace(code)
    }

    /// None for a method that gives nothing back, and for an iterator.
    pub(crate) fn result_local(&mut self, method: MethodId) -> Reply<Option<Local>> {
        if let Some(known) = self.open_body(method)?.result {
            return Ok(Some(known));
        }
        let of = match self.state_machine(Library::OWN, method)? {
            None => wrap::returned_type(self.module, method)?,
            machine => wrap::Call::open(self.resolver(), method, machine)?
                .value_type(self.module, Point::Success)?,
        };
        let open = self.open_body(method)?;
        open.result = of.map(|of| open.add_local(of));
        Ok(open.result)
    }

    pub(crate) fn exception_local(&mut self, method: MethodId) -> Reply<Local> {
        let of = TypeSig::Class(self.exception_type()?);
        let open = self.open_body(method)?;
        let local = open.exception.unwrap_or_else(|| open.add_local(of));
        Ok(*open.exception.insert(local))
    }

    fn exception_type(&mut self) -> Reply<Token> {
        Ok(self
            .module
            .framework_type(self.references, FrameworkType::core("System", "Exception"))?)
    }

    /// Writes the bodies that only get entry and exit code, without decoding them.
    pub(crate) fn enclose_all(&mut self, jobs: &[(MethodId, Hooks)]) -> Reply<()> {
        let references = self.references;
        Ok(self.module.enclose_bodies(jobs, |module, method, hooks, body| {
            let entry = |body: &mut Body, ()| hooks.append(When::Entry, body, &[]);
            let exit = |body: &mut Body, ()| hooks.append(When::Exit, body, &[]);
            let hooks = wrap::Hooks {
                entry: hooks.has(When::Entry).then_some(&entry),
                exit: hooks.has(When::Exit).then_some(&exit),
                ..wrap::Hooks::default()
            };
            wrap::wrap(Resolver::new(module, references), method, body, hooks)
        })?)
    }

    pub(crate) fn write_with_hooks(
        &mut self,
        method: MethodId,
        open: &mut OpenBody,
        hooks: &Hooks,
    ) -> Reply<()> {
        let (result, exception) = (hooks.used(open.result), hooks.used(open.exception));
        let (body, sees_return) = (&mut open.body, result.is_some() || hooks.has(When::Return));
        if hooks.is_empty() {
            return Ok(self.module.set_body(method, body)?);
        } else if sees_return && body.instructions().any(|it| matches!(it.op, Op::Tail | Op::Jmp)) {
            return Refusal::operation(
                "It ends with a tail call, after which no code can see its result. Replace the tail. prefix with nothing, or pass over the method.",
            );
        }
        let switches = body.switches.clone();
        let is_after_base_placed = self.insert_after_base(method, body, hooks)?;
        let entry = |body: &mut Body, ()| {
            hooks.append(When::Entry, body, &switches);
            if !is_after_base_placed {
                hooks.append(When::AfterBase, body, &switches);
            }
        };
        let success = |body: &mut Body, returned: Option<Local>| {
            if let Some((returned, result)) = returned.zip(result) {
                body.emit(Op::Ldloc, returned).emit(Op::Stloc, result);
            }
            hooks.append(When::Return, body, &switches);
            if let Some((returned, result)) = returned.zip(result) {
                body.emit(Op::Ldloc, result).emit(Op::Stloc, returned);
            }
        };
        let failure = |body: &mut Body, thrown: Local| {
            if let Some(exception) = exception {
                body.emit(Op::Ldloc, thrown).emit(Op::Stloc, exception);
            }
        };
        let exit = |body: &mut Body, ()| hooks.append(When::Exit, body, &switches);
        let exception_type = exception.map(|_| self.exception_type()).transpose()?;
        let all = wrap::Hooks {
            entry: Some(&entry),
            success: sees_return.then_some(&success),
            exception: exception_type.map(|of| (of, &failure as wrap::Hook<'_, Local>)),
            exit: hooks.has(When::Exit).then_some(&exit),
        };
        wrap::wrap(self.resolver(), method, body, all)?;
        Ok(self.module.set_body(method, body)?)
    }

    /// Returns false for a struct's constructor that calls no other, in which that code runs on entry.
    fn insert_after_base(&self, method: MethodId, body: &mut Body, hooks: &Hooks) -> Reply<bool> {
        if !hooks.has(When::AfterBase) {
            return Ok(true);
        }
        let owner = self.module.declaring_type(method);
        let is_of_struct = self.module.is_value_type(owner);
        let end = match is_of_struct {
            true => wrap::end_of_this_call(self.module, body),
            false => wrap::end_of_base_call(self.module, method, body),
        };
        match end {
            Some(end) => {
                let (rest, switches) = (body.items.split_off(end), body.switches.clone());
                hooks.append(When::AfterBase, body, &switches);
                body.items.extend(rest);
                Ok(true)
            }
            None if is_of_struct => Ok(false),
            None => Refusal::operation(
                "It has no single call of a base constructor. Use InsertAfter on each such call.",
            ),
        }
    }
}
