//! The bodies that an enhancer has looked into, and its edits of them.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use weft_model::il::{Body, DebugInfo, Flow, Instruction, Item, Label, SourceSpan};
use weft_model::{MethodId, Module};
use weft_toolkit::build::Cursor;
use weft_toolkit::source::Source;

use crate::hooks::Hook;
use crate::wire::{Handle, Refusal, Reply};
use crate::{Call, codes};

#[derive(Default)]
pub(crate) struct Bodies {
    /// By the number in the handles of instructions and locals.
    open: Vec<OpenBody>,
    numbers: FxHashMap<MethodId, u32>,
}

pub(crate) struct OpenBody {
    pub method: MethodId,
    /// Its items stay as they were until the enhancer ends.
    pub body: Body,
    pub is_edited: bool,
    pub entry: Vec<Hook>,
    pub exit: Vec<Hook>,
    replacement: Option<Hook>,
    /// The index in `body.items` of each instruction.
    positions: Vec<usize>,
    /// By label, the number of the instruction that follows it.
    targets: FxHashMap<Label, u32>,
    edits: BTreeMap<u32, Edit>,
}

/// What is to stand at one instruction.
#[derive(Default)]
pub(crate) struct Edit {
    label: Option<Label>,
    pub before: Vec<Item>,
    pub instead: Option<Vec<Item>>,
    pub after: Vec<Item>,
}

/// The name by which IL text reaches a local from a hole.
pub(crate) fn local_name(slot: u32) -> String {
    format!("<local {slot}>")
}

impl Bodies {
    /// Returns the number of the method's body.
    pub fn open(&mut self, module: &Module, method: MethodId) -> Reply<u32> {
        if let Some(&number) = self.numbers.get(&method) {
            return Ok(number);
        }
        if !module.has_body(method) {
            let name = module.method_name(method);
            return Err(Refusal::Operation(format!(
                "{name} has no body. Pass over methods whose HasBody is false."
            )));
        }
        self.open.push(OpenBody::new(module, method)?);
        Ok(*self.numbers.entry(method).or_insert(self.open.len() as u32 - 1))
    }

    pub fn get(&self, part: Handle) -> Reply<&OpenBody> {
        self.open.get(part.id as usize).ok_or_else(Refusal::protocol)
    }

    pub fn get_mut(&mut self, part: Handle) -> Reply<&mut OpenBody> {
        self.numbered(part.id)
    }

    pub fn numbered(&mut self, number: u32) -> Reply<&mut OpenBody> {
        self.open.get_mut(number as usize).ok_or_else(Refusal::protocol)
    }

    pub fn method_of(&self, number: u32) -> Option<MethodId> {
        Some(self.open.get(number as usize)?.method)
    }
}

fn replaced() -> Refusal {
    let message = "A body can be replaced once, and then none of its old instructions can be edited or branched to. Put all of the code in ReplaceBody.";
    Refusal::Operation(message.to_owned())
}

impl OpenBody {
    fn new(module: &Module, method: MethodId) -> Reply<Self> {
        let body = module.body(method)?;
        let (mut positions, mut targets) = (Vec::new(), FxHashMap::default());
        for (index, item) in body.items.iter().enumerate() {
            match item {
                Item::Instruction(_) => positions.push(index),
                Item::Label(label) => drop(targets.insert(*label, positions.len() as u32)),
                Item::Source(_) => {}
            }
        }
        let (entry, exit, replacement, edits) = Default::default();
        Ok(Self {
            method,
            body,
            is_edited: false,
            entry,
            exit,
            replacement,
            positions,
            targets,
            edits,
        })
    }

    pub fn has_hooks(&self) -> bool {
        !(self.entry.is_empty() && self.exit.is_empty())
    }

    pub fn len(&self) -> usize {
        self.positions.len()
    }

    pub fn instruction(&self, number: u32) -> Reply<Instruction> {
        match self.positions.get(number as usize).map(|&index| self.body.items[index]) {
            Some(Item::Instruction(instruction)) => Ok(instruction),
            _ => Err(Refusal::protocol()),
        }
    }

    pub fn target_of(&self, label: Label) -> Option<u32> {
        self.targets.get(&label).copied()
    }

    /// The last visible source position at or before the instruction.
    pub fn source_of(&self, number: u32) -> Option<SourceSpan> {
        let before = &self.body.items[..*self.positions.get(number as usize)?];
        before.iter().rev().find_map(|item| match item {
            Item::Source(span) if !span.is_hidden() => Some(*span),
            _ => None,
        })
    }

    fn is_prefix(&self, number: u32) -> bool {
        self.instruction(number).is_ok_and(|it| it.op.flow() == Flow::Prefix)
    }

    /// Nothing may stand between an instruction and its prefixes.
    pub fn first_of_unit(&self, number: u32) -> u32 {
        (0..number).rev().take_while(|&earlier| self.is_prefix(earlier)).last().unwrap_or(number)
    }

    pub fn last_of_unit(&self, number: u32) -> u32 {
        (number..).find(|&later| !self.is_prefix(later)).unwrap_or(number)
    }

    pub fn edit(&mut self, number: u32) -> Reply<&mut Edit> {
        self.instruction(number)?;
        if self.replacement.is_some() {
            return Err(replaced());
        }
        self.is_edited = true;
        Ok(self.edits.entry(number).or_default())
    }

    /// Entry code, exit code and locals stay.
    pub fn replace(&mut self, code: Hook) -> Reply<()> {
        let is_first = self.edits.is_empty() && self.replacement.replace(code).is_none();
        if is_first { Ok(()) } else { Err(replaced()) }
    }

    /// A label where the branches to the instruction go.
    pub fn label_before(&mut self, number: u32) -> Reply<Label> {
        let new = self.body.new_label();
        Ok(*self.edit(self.first_of_unit(number))?.label.get_or_insert(new))
    }

    /// Makes the edits part of the items.
    fn splice(&mut self, module: &mut Module) {
        if let Some(Hook { items, handlers }) = self.replacement.take() {
            (self.body.items, self.body.handlers) = (items, handlers);
            self.body.debug = DebugInfo::default();
            return weft_syntax::forget_old_body(module, self.method, &self.body);
        }
        let (mut cursor, mut numbers) = (Cursor::new(&mut self.body), 0..);
        while cursor.advance().is_some() {
            let unit: Vec<_> = cursor.unit().zip(&mut numbers).collect();
            let items = &mut cursor.replace().items;
            for ((_, instruction), number) in unit {
                let Edit { label, before, instead, after } =
                    self.edits.remove(&number).unwrap_or_default();
                items.extend(label.map(Item::Label).into_iter().chain(before));
                items.extend(instead.unwrap_or_else(|| vec![Item::Instruction(instruction)]));
                items.extend(after);
            }
        }
    }
}

impl Call<'_> {
    /// Entry and exit code goes in last, since it may land in a state machine that has edits of its own.
    pub(crate) fn write_bodies(&mut self) {
        let open = std::mem::take(&mut self.run.bodies).open;
        let mut edited: Vec<OpenBody> = open.into_iter().filter(|it| it.is_edited).collect();
        edited.iter_mut().for_each(|it| it.splice(self.module));
        let source = edited.iter().any(OpenBody::has_hooks).then(|| Source::new(self.module));
        let with_machine = |open: OpenBody| {
            (
                source
                    .as_ref()
                    .filter(|_| open.has_hooks())
                    .and_then(|it| it.state_machine(open.method)),
                open,
            )
        };
        let mut edited: Vec<_> = edited.into_iter().map(with_machine).collect();
        drop(source);
        edited.sort_by_key(|(machine, _)| machine.is_some());
        for (machine, mut open) in edited {
            let written = match machine {
                Some(machine) => self.write_with_machine(&open, machine),
                None => self.write_with_hooks(&mut open),
            };
            if let Err(refusal) = written {
                let (enhancer, method) = (self.run.name, self.module.method_name(open.method));
                let message = format!(
                    "The edits of the enhancer {enhancer} do not fit {method}. {}",
                    refusal.message()
                );
                self.fail(
                    codes::UNFINISHED_EDIT,
                    message,
                    self.module.method_location(open.method),
                );
            }
        }
    }
}
