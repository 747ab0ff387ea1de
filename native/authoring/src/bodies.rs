//! The edits of bodies that wait to be written.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use weft_model::il::{Body, DebugInfo, Flow, Instruction, Item, Label, Local};
use weft_model::signature::TypeSig;
use weft_model::{MethodId, Module};
use weft_toolkit::build::{Cursor, retype_local};
use weft_toolkit::source::{Source, StateMachine};

use crate::Call;
use crate::hooks::{Hook, Hooks, When};
use crate::protocol::Verb;
use crate::regions::{self, Region};
use crate::wire::{Arguments, Handle, Refusal, Reply, Value};

/// From this many edited bodies on, the model writes them on several threads.
const MANY: usize = weft_model::il::PARALLEL_BODIES;

#[derive(Default)]
pub(crate) struct Bodies {
    /// In the order of their first edits.
    pending: Vec<Pending>,
    positions: FxHashMap<MethodId, usize>,
}

pub(crate) struct Pending {
    pub method: MethodId,
    pub hooks: Hooks,
    /// A body that only gets hooks is not decoded, unless their text names its locals or its instructions.
    pub open: Option<Box<OpenBody>>,
}

#[derive(Default)]
pub(crate) struct OpenBody {
    /// Its items stay as they were until the edits are written.
    pub body: Body,
    pub regions: Vec<Region>,
    /// The locals from which hooks read how the call ended.
    pub result: Option<Local>,
    pub exception: Option<Local>,
    replacement: Option<Hook>,
    instructions: Vec<Instruction>,
    edits: BTreeMap<u32, Edit>,
}

/// What is to stand at one instruction.
#[derive(Default)]
pub(crate) struct Edit {
    start: Option<Label>,
    pub before: Vec<Item>,
    pub instead: Option<Vec<Item>>,
    pub after: Vec<Item>,
    end: Option<Label>,
}

/// A method whose edits cannot be written, if it is known which.
pub(crate) type Misfit = (Option<MethodId>, Refusal);

/// The name by which IL text reaches a local from a hole.
pub(crate) fn local_name(slot: u32) -> String {
    format!("<local {slot}>")
}

impl Bodies {
    pub fn are_many(&self) -> bool {
        self.pending.len() >= MANY
    }

    pub fn is_pending(&self, method: MethodId) -> bool {
        self.positions.contains_key(&method)
    }

    pub fn find_open(&self, method: MethodId) -> Option<&OpenBody> {
        self.pending[*self.positions.get(&method)?].open.as_deref()
    }

    pub fn pending(&mut self, module: &Module, method: MethodId) -> Reply<&mut Pending> {
        if !module.has_body(method) {
            let name = module.method_name(method);
            return Refusal::operation(format!(
                "{name} has no body. Pass over methods whose HasBody is false."
            ));
        }
        let position = *self.positions.entry(method).or_insert_with(|| {
            self.pending.push(Pending { method, hooks: Hooks::default(), open: None });
            self.pending.len() - 1
        });
        Ok(&mut self.pending[position])
    }

    pub fn open(&mut self, module: &Module, method: MethodId) -> Reply<&mut OpenBody> {
        let pending = self.pending(module, method)?;
        let open = pending.open.take().map_or_else(|| OpenBody::new(module, method), Ok)?;
        Ok(pending.open.insert(open))
    }
}

fn replaced() -> Refusal {
    let message = "A body can be replaced once, and then none of its old instructions can be edited or branched to. Put all of the code in ReplaceBody.";
    Refusal::Operation(message.to_owned())
}

impl OpenBody {
    fn new(module: &Module, method: MethodId) -> Reply<Box<Self>> {
        let body = module.body(method)?;
        Ok(Box::new(Self { instructions: body.instructions().collect(), body, ..Self::default() }))
    }

    /// One that starts as zero.
    pub fn add_local(&mut self, of: TypeSig) -> Local {
        self.body.init_locals = true;
        self.body.add_local(of)
    }

    fn is_prefix(&self, number: u32) -> bool {
        self.instructions.get(number as usize).is_some_and(|it| it.op.flow() == Flow::Prefix)
    }

    /// Nothing may stand between an instruction and its prefixes.
    pub fn first_of_unit(&self, number: u32) -> u32 {
        (0..number).rev().take_while(|&earlier| self.is_prefix(earlier)).last().unwrap_or(number)
    }

    pub fn last_of_unit(&self, number: u32) -> u32 {
        (number..).find(|&later| !self.is_prefix(later)).unwrap_or(number)
    }

    pub fn edit(&mut self, number: u32) -> Reply<&mut Edit> {
        if number as usize >= self.instructions.len() {
            return Err(Refusal::protocol());
        } else if self.replacement.is_some() {
            return Err(replaced());
        }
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
        Ok(*self.edit(self.first_of_unit(number))?.start.get_or_insert(new))
    }

    /// A label behind the instruction and the code that is inserted after it.
    pub fn label_after(&mut self, number: u32) -> Reply<Label> {
        let new = self.body.new_label();
        Ok(*self.edit(self.last_of_unit(number))?.end.get_or_insert(new))
    }

    /// Makes the edits part of the items.
    fn splice(&mut self, module: &mut Module, method: MethodId) {
        if let Some(Hook { items, handlers }) = self.replacement.take() {
            (self.body.items, self.body.handlers) = (items, handlers);
            self.body.debug = DebugInfo::default();
            return weft_syntax::forget_old_body(module, method, &self.body);
        } else if self.edits.is_empty() {
            return;
        }
        let (mut cursor, mut numbers) = (Cursor::new(&mut self.body), 0..);
        while cursor.advance().is_some() {
            let unit: Vec<_> = cursor.unit().zip(&mut numbers).collect();
            let items = &mut cursor.replace().items;
            for ((_, instruction), number) in unit {
                let Edit { start, before, instead, after, end } =
                    self.edits.remove(&number).unwrap_or_default();
                items.extend(start.map(Item::Label).into_iter().chain(before));
                items.extend(instead.unwrap_or_else(|| vec![Item::Instruction(instruction)]));
                items.extend(after.into_iter().chain(end.map(Item::Label)));
            }
        }
    }
}

impl Call<'_> {
    pub(crate) fn edit_body(
        &mut self,
        verb: Verb,
        subject: Handle,
        arguments: Arguments<'_>,
    ) -> Reply {
        if verb == Verb::ApplyEdits {
            return self.apply_edits();
        }
        let (method, text) = (subject.method()?, arguments.0);
        match verb {
            Verb::AddLocal => {
                self.open_body(method)?;
                let of = self.parse_type(method.token(), text)?;
                return Ok(self.open_body(method)?.add_local(of).0.into());
            }
            Verb::ResultLocal => return Ok(self.result_local(method)?.map(|it| it.0).into()),
            Verb::ExceptionLocal => return Ok(self.exception_local(method)?.0.into()),
            Verb::SetLocalType => self.retype(subject, arguments.handle(0)?)?,
            Verb::AddEntryCode => self.add_hook(method, When::Entry, text)?,
            Verb::AddCodeAfterBase if self.module.is_instance_constructor(method) => {
                self.add_hook(method, When::AfterBase, text)?;
            }
            Verb::AddCodeAfterBase => self.add_hook(method, When::Entry, text)?,
            Verb::AddReturnCode => self.add_hook(method, When::Return, text)?,
            Verb::AddExitCode => self.add_hook(method, When::Exit, text)?,
            Verb::AddCatch | Verb::AddFinally => self.add_region(verb, method, arguments)?,
            Verb::ReplaceBody => self.replace_body(method, text)?,
            _ => self.insert(verb, subject, text)?,
        }
        Ok(Value::Null)
    }

    pub(crate) fn open_body(&mut self, method: MethodId) -> Reply<&mut OpenBody> {
        self.run.bodies.open(self.module, method)
    }

    fn retype(&mut self, local: Handle, of: Handle) -> Reply<()> {
        let (slot, mut of) = (Local(local.index as u16), self.import_value_type(of)?);
        let body = &mut self.run.bodies.open(self.module, local.method()?)?.body;
        let old = self.module.local_types(&body.locals)?;
        if let Some(TypeSig::Pinned(_)) = old.get(usize::from(slot.0)) {
            of = TypeSig::Pinned(of.into());
        }
        Ok(retype_local(self.module, body, slot, of)?)
    }

    fn apply_edits(&mut self) -> Reply {
        match self.write_bodies().into_iter().next() {
            Some((Some(method), refusal)) => {
                let name = self.module.method_name(method);
                Refusal::operation(format!("The edits do not fit {name}. {}", refusal.message()))
            }
            Some((None, refusal)) => Err(refusal),
            None => Ok(Value::Null),
        }
    }

    /// Hooks that go into a state machine come last, since that may have edits of its own.
    pub(crate) fn write_bodies(&mut self) -> Vec<Misfit> {
        let mut pending = std::mem::take(&mut self.run.bodies).pending;
        pending.retain(|it| {
            self.module.contains(it.method.token()) && self.module.has_body(it.method)
        });
        for Pending { method, open, .. } in &mut pending {
            let Some(open) = open else { continue };
            if open.replacement.is_some() {
                self.forget_state_machine(*method);
            }
            open.splice(self.module, *method);
        }
        let source =
            pending.iter().any(|it| !it.hooks.is_empty()).then(|| Source::new(self.module));
        let (mut enclosed, mut others) = (Vec::new(), Vec::new());
        for it in pending {
            let source = source.as_ref().filter(|_| !it.hooks.is_empty());
            match source.and_then(|source| source.state_machine(it.method)) {
                None if it.open.is_none() && it.hooks.only_enclose() => {
                    enclosed.push((it.method, it.hooks));
                }
                machine => others.push((machine, it)),
            }
        }
        drop(source);

        let mut misfits = Vec::from_iter(self.enclose_all(&enclosed).err().map(|it| (None, it)));
        others.sort_by_key(|(machine, _)| machine.is_some());
        for (machine, pending) in others {
            let method = pending.method;
            misfits.extend(self.write_body(pending, machine).err().map(|it| (Some(method), it)));
        }
        misfits
    }

    fn write_body(&mut self, pending: Pending, machine: Option<StateMachine>) -> Reply<()> {
        let Pending { method, hooks, open } = pending;
        let mut open = open.map_or_else(|| OpenBody::new(self.module, method), Ok)?;
        regions::enclose_all(self.module, method, &mut open)?;
        match machine {
            Some(machine) => self.write_with_machine(method, &open, &hooks, machine),
            None => self.write_with_hooks(method, &mut open, &hooks),
        }
    }
}
