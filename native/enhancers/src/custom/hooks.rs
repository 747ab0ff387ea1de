//! Entry and exit code.

use rustc_hash::FxHashMap;
use weft_model::il::{Body, Handler, HandlerKind, Item, Label, Operand, Span};

use super::Call;
use super::bodies::OpenBody;
use super::wire::{Handle, Reply, Value};
use crate::wrap::{self, Hooks};

/// Assembled code that can be appended more than once.
pub(super) struct Hook {
    items: Vec<Item>,
    handlers: Vec<Handler>,
}

impl Hook {
    /// `switches` are the tables of the body that the code was assembled for.
    fn append_to(&self, body: &mut Body, switches: &[Vec<Label>]) {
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
    pub(super) fn add_hook(&mut self, subject: Handle, is_entry: bool, text: &[Value]) -> Reply {
        let number = self.body_of(subject)?;
        let others = std::mem::take(&mut self.run.bodies.numbered(number)?.body.handlers);
        let items = self.fragment(number, text);
        let open = self.run.bodies.numbered(number)?;
        let handlers = std::mem::replace(&mut open.body.handlers, others);
        open.is_edited = true;
        if is_entry { &mut open.entry } else { &mut open.exit }
            .push(Hook { items: items?, handlers });
        Ok(Value::Null)
    }

    pub(super) fn has_machine_hooks(&mut self, open: &OpenBody) -> bool {
        !(open.entry.is_empty() && open.exit.is_empty())
            && self.state_machine(open.method).is_some()
    }

    pub(super) fn write_with_hooks(&mut self, open: &mut OpenBody) -> Reply<()> {
        let OpenBody { method, body, entry, exit, .. } = open;
        if !(entry.is_empty() && exit.is_empty()) {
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
