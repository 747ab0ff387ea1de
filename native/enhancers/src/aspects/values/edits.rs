//! The changes to one body, gathered while its items keep their positions.

use rustc_hash::FxHashMap;
use weft_model::il::{Body, Instruction, Item, Op, Operand};
use weft_toolkit::build::Cursor;

#[derive(Default)]
pub(super) struct Edits(FxHashMap<usize, Edit>);

/// What becomes of one instruction, with its prefixes.
#[derive(Default)]
pub(super) struct Edit {
    pub before: Code,
    pub is_removed: bool,
    pub after: Code,
    /// Advice on the structs that the instruction changes a part of. The outermost is added first, and runs last.
    pub around: Vec<Code>,
}

#[derive(Default)]
pub(super) struct Code(Vec<Item>);

impl Code {
    pub fn emit(&mut self, op: Op, operand: impl Into<Operand>) -> &mut Self {
        self.0.push(Item::Instruction(Instruction::new(op, operand)));
        self
    }
}

impl Edits {
    pub fn at(&mut self, position: usize) -> &mut Edit {
        self.0.entry(position).or_default()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The new code belongs to the statement that it stands in.
    pub fn apply(mut self, body: &mut Body) {
        let mut cursor = Cursor::new(body);
        while cursor.advance().is_some() {
            if let Some(Edit { before, is_removed, after, around }) =
                self.0.remove(&cursor.position())
            {
                cursor.before().items.extend(before.0);
                let after = after.0.into_iter().chain(around.into_iter().rev().flat_map(|it| it.0));
                if is_removed { cursor.replace() } else { cursor.after() }.items.extend(after);
            }
        }
    }
}
