//! Entry and exit code, and the code of a whole new body.

use rustc_hash::FxHashMap;
use weft_model::Token;
use weft_model::il::{Body, Handler, HandlerKind, Instruction, Item, Label, Op, Operand, Span};
use weft_toolkit::wrap::{self, Hooks};

use crate::Call;
use crate::bodies::OpenBody;
use crate::wire::{Handle, Refusal, Reply, Value};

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
    pub(crate) fn add_hook(&mut self, subject: Handle, is_entry: bool, text: &[Value]) -> Reply {
        let (hook, open) = self.hook(subject, text)?;
        if is_entry { &mut open.entry } else { &mut open.exit }.push(hook);
        Ok(Value::Null)
    }

    pub(crate) fn replace_body(&mut self, subject: Handle, text: &[Value]) -> Reply {
        let method = Token(subject.id).id().ok_or_else(Refusal::protocol)?;
        // An `extern` method can be waiting for just this.
        if !self.module.has_body(method) && !weft_syntax::is_bodiless(self.module, method) {
            self.module
                .set_body(method, Body::default().emit(Op::Ldnull, ()).emit(Op::Throw, ()))?;
        }
        let (code, open) = self.hook(subject, text)?;
        if code.instructions().next().is_none() {
            let message = "The new body has no instructions. For one that does nothing, write ret.";
            return Err(Refusal::Argument(message.to_owned()));
        }
        open.replace(code).map(|()| Value::Null)
    }

    fn hook(&mut self, method: Handle, text: &[Value]) -> Reply<(Hook, &mut OpenBody)> {
        let number = self.body_of(method)?;
        let others = std::mem::take(&mut self.run.bodies.numbered(number)?.body.handlers);
        let items = self.fragment(number, text, None);
        let open = self.run.bodies.numbered(number)?;
        let handlers = std::mem::replace(&mut open.body.handlers, others);
        open.is_edited = true;
        Ok((Hook { items: items?, handlers }, open))
    }

    pub(crate) fn write_with_hooks(&mut self, open: &mut OpenBody) -> Reply<()> {
        let has_hooks = open.has_hooks();
        let OpenBody { method, body, entry, exit, .. } = open;
        if has_hooks {
            let switches = body.switches.clone();
            let append = |hooks: &[Hook], body: &mut Body| {
                hooks.iter().for_each(|it| it.append_to(body, &switches))
            };
            let on_entry = |body: &mut Body, ()| append(entry, body);
            let on_exit = |body: &mut Body, ()| append(exit, body);
            let hooks = Hooks {
                entry: (!entry.is_empty()).then_some(&on_entry),
                exit: (!exit.is_empty()).then_some(&on_exit),
                ..Hooks::default()
            };
            wrap::wrap(self.resolver(), *method, body, hooks)?;
        }
        Ok(self.module.set_body(*method, body)?)
    }
}
