//! Assembles an enhancer's instructions, and puts them between those of a body.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::MethodId;
use weft_model::il::{Body, Instruction, Item, Label, Operand, OperandKind};
use weft_syntax::{Fragment, Names};

use crate::Call;
use crate::hooks::Hook;
use crate::protocol::Verb;
use crate::template::Text;
use crate::wire::{Handle, Refusal, Reply, Value};

/// Text that differs with each use gains nothing from being kept.
const MAX_TEMPLATES: usize = 4096;

/// By their text, the fragments that mean the same in any method.
pub(crate) type Templates = FxHashMap<String, Template>;

pub(crate) struct Template {
    items: Vec<Item>,
    /// How many arguments a method needs for it.
    arguments: u32,
}

impl Template {
    fn new(mut items: Vec<Item>) -> Self {
        let (mut targets, mut arguments) = (FxHashSet::default(), 0);
        for instruction in instructions(&mut items) {
            match instruction.operand {
                Operand::Label(target) => _ = targets.insert(target),
                Operand::Variable(number) => arguments = arguments.max(u32::from(number) + 1),
                _ => {}
            }
        }
        items.retain(|it| !matches!(it, Item::Label(label) if !targets.contains(label)));
        Self { items, arguments }
    }
}

fn instructions(items: &mut [Item]) -> impl Iterator<Item = &mut Instruction> {
    items.iter_mut().filter_map(|item| match item {
        Item::Instruction(instruction) => Some(instruction),
        _ => None,
    })
}

/// Gives a template's labels numbers that are free in the body.
fn relabel(items: &mut [Item], body: &mut Body) {
    let mut fresh: FxHashMap<Label, Label> = FxHashMap::default();
    for item in items {
        if let Item::Label(label)
        | Item::Instruction(Instruction { operand: Operand::Label(label), .. }) = item
        {
            *label = *fresh.entry(*label).or_insert_with(|| body.new_label());
        }
    }
}

fn fill_blanks(items: &mut [Item], operands: &[Operand]) -> Reply<()> {
    let is_blank =
        |it: &&mut Instruction| it.operand == Operand::None && it.op.operand() != OperandKind::None;
    let mut operands = operands.iter();
    let are_filled = instructions(items)
        .filter(is_blank)
        .all(|blank| operands.next().inspect(|&&operand| blank.operand = operand).is_some());
    if are_filled && operands.next().is_none() {
        return Ok(());
    }
    Refusal::argument("The IL text has a '%' in the place of an operand. Write the operand.")
}

impl Call<'_> {
    pub(crate) fn insert(&mut self, verb: Verb, subject: Handle, text: &[Value]) -> Reply<()> {
        let (method, number) = (subject.method()?, subject.index);
        let before = (verb == Verb::InsertBefore).then_some(number);
        let Hook { items, handlers } = self.assemble_in_body(method, text, before)?;
        let open = self.open_body(method)?;
        // They hold none of the body's handlers, and so can stand first.
        open.body.handlers.splice(..0, handlers);
        match verb {
            Verb::InsertBefore => open.edit(open.first_of_unit(number))?.before.extend(items),
            Verb::InsertAfter => open.edit(open.last_of_unit(number))?.after.extend(items),
            _ if open.edit(number)?.instead.replace(items).is_none() => {}
            _ => {
                return Refusal::operation(
                    "This instruction has already been replaced. Use InsertBefore or InsertAfter to add more.",
                );
            }
        }
        Ok(())
    }

    /// Code that becomes a part of the body itself, and whose labels are that body's.
    pub(crate) fn assemble_in_body(
        &mut self,
        method: MethodId,
        text: &[Value],
        before: Option<u32>,
    ) -> Reply<Hook> {
        self.open_body(method)?;
        let code = self.assemble(method, text, before)?;
        self.check_outcome_uses(method, &code, None)?;
        Ok(code)
    }

    /// If the code goes `before` an instruction, its own branches to that lead to its end: other branches run it first,
    /// and these would loop.
    pub(crate) fn assemble(
        &mut self,
        method: MethodId,
        text: &[Value],
        before: Option<u32>,
    ) -> Reply<Hook> {
        let (mut text, mut end) = (self.render(text, Some(method))?, None);
        if let Some(number) = before {
            let open = self.open_body(method)?;
            let (start, label) = (open.label_before(number)?, *end.insert(open.body.new_label()));
            let blanks = text.operands.iter_mut().filter_map(|it| match it {
                Operand::Label(target) => Some(target),
                _ => None,
            });
            let targets = blanks.chain(text.labels.iter_mut().map(|(_, it)| it));
            targets.filter(|it| **it == start).for_each(|it| *it = label);
        }
        let mut code = match self.known_template(method, &text)? {
            Some(items) => Hook { items, handlers: Vec::new() },
            None => self.parse(method, &text)?,
        };
        fill_blanks(&mut code.items, &text.operands)?;
        code.items.extend(end.map(Item::Label));
        Ok(code)
    }

    fn known_template(&mut self, method: MethodId, text: &Text) -> Reply<Option<Vec<Item>>> {
        let Some(template) = self.run.templates.get(&text.code) else { return Ok(None) };
        if template.arguments > 0 {
            let shape = self.module.call_shape(method.token())?;
            if shape.params + u32::from(shape.has_implicit_this) < template.arguments {
                return Ok(None);
            }
        }
        let mut items = template.items.clone();
        if let Some(open) = &mut self.run.bodies.pending(self.module, method)?.open {
            relabel(&mut items, &mut open.body);
        }
        Ok(Some(items))
    }

    fn parse(&mut self, method: MethodId, text: &Text) -> Reply<Hook> {
        let body = &mut self.run.bodies.open(self.module, method)?.body;
        let names =
            Names { arguments: &text.arguments, locals: &text.locals, labels: &text.labels };
        let others = std::mem::take(&mut body.handlers);
        let place = (method, &mut *body);
        let parsed =
            self.run.patcher.fragment(self.module, self.references, place, names, &text.source());
        let handlers = std::mem::replace(&mut body.handlers, others);
        let Fragment { items, is_portable } = parsed?;
        if is_portable && self.run.templates.len() < MAX_TEMPLATES {
            self.run.templates.insert(text.code.clone(), Template::new(items.clone()));
        }
        Ok(Hook { items, handlers })
    }
}
