//! Edits a body instruction by instruction, in one pass.

use std::ops::Range;

use weft_model::il::{Body, Flow, Instruction, Item, Local, Locals};
use weft_model::signature::TypeSig;
use weft_model::{Error, Module, Result};

/// Stands at one instruction together with its prefixes, which nothing may come between. Code that is put before or in
/// place of it takes over the branches that lead there, and its source position.
///
/// The body is whole again once the cursor is dropped.
pub struct Cursor<'a> {
    body: &'a mut Body,
    original: Vec<Item>,
    /// The items of `original` from the first prefix to the instruction.
    unit: Range<usize>,
    /// Whether the unit has been copied or replaced.
    is_settled: bool,
}

impl<'a> Cursor<'a> {
    /// Stands before the first instruction.
    pub fn new(body: &'a mut Body) -> Self {
        let original = std::mem::take(&mut body.items);
        body.items.reserve(original.len());
        Self { body, original, unit: 0..0, is_settled: true }
    }

    /// Moves to the next instruction that is no prefix, and never to one that was added.
    pub fn advance(&mut self) -> Option<Instruction> {
        self.after();
        let rest = (self.unit.end..).zip(&self.original[self.unit.end..]);
        let mut instructions = rest.filter_map(|(position, item)| match item {
            Item::Instruction(instruction) => Some((position, *instruction)),
            _ => None,
        });
        let (start, _) = instructions.clone().next()?;
        let (last, instruction) = instructions.find(|(_, it)| it.op.flow() != Flow::Prefix)?;
        self.body.items.extend_from_slice(&self.original[self.unit.end..start]);
        (self.unit, self.is_settled) = (start..last + 1, false);
        Some(instruction)
    }

    /// The index that the instruction had among the body's items.
    pub fn position(&self) -> usize {
        self.unit.end - 1
    }

    /// The prefixes and the instruction, each with the index that it had.
    pub fn unit(&self) -> impl Iterator<Item = (usize, Instruction)> + '_ {
        self.unit.clone().filter_map(|position| match self.original[position] {
            Item::Instruction(instruction) => Some((position, instruction)),
            _ => None,
        })
    }

    /// The body, to append what is to run before the instruction. Not once that has been replaced or passed.
    pub fn before(&mut self) -> &mut Body {
        debug_assert!(!self.is_settled, "the cursor has passed the instruction");
        self.body
    }

    /// Removes the instruction with its prefixes. Append what is to stand in their place, if anything.
    pub fn replace(&mut self) -> &mut Body {
        self.settle(|item| !matches!(item, Item::Instruction(_)))
    }

    /// The body, to append what is to run after the instruction, and before any branch to the next one lands.
    pub fn after(&mut self) -> &mut Body {
        self.settle(|_| true)
    }

    fn settle(&mut self, stays: impl Fn(&&Item) -> bool) -> &mut Body {
        if !std::mem::replace(&mut self.is_settled, true) {
            self.body.items.extend(self.original[self.unit.clone()].iter().filter(stays));
        }
        self.body
    }
}

impl Drop for Cursor<'_> {
    fn drop(&mut self) {
        self.after();
        self.body.items.extend_from_slice(&self.original[self.unit.end..]);
    }
}

/// Gives a local another type. It keeps its slot, and so its name in the debugger.
pub fn retype_local(module: &Module, body: &mut Body, local: Local, of: TypeSig) -> Result<()> {
    if local.0 < body.locals.signature_count {
        body.locals = Locals { added: module.local_types(&body.locals)?, ..Locals::default() };
    }
    let slot = body.locals.added.get_mut(usize::from(local.0 - body.locals.signature_count));
    *slot.ok_or_else(|| Error::invalid_edit(format!("there is no local {}", local.0)))? = of;
    Ok(())
}
