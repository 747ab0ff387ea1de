//! Evaluation stacks as linked lists that share their lower parts, so that a branch copies nothing.

use super::value::Value;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Stack {
    top: u32,
    pub depth: u32,
}

#[derive(Default)]
pub(super) struct Stacks(Vec<(Value, u32)>);

impl Stacks {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[inline]
    pub fn push(&mut self, stack: &mut Stack, value: Value) {
        self.0.push((value, stack.top));
        *stack = Stack { top: self.0.len() as u32, depth: stack.depth + 1 };
    }

    #[inline]
    pub fn pop(&self, stack: &mut Stack) -> Option<Value> {
        let &(value, below) = self.0.get((stack.top as usize).checked_sub(1)?)?;
        *stack = Stack { top: below, depth: stack.depth - 1 };
        Some(value)
    }
}
