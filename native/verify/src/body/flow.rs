//! Follows every path through a body until the types on the stack no longer change (ECMA-335 III.1.8).

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use weft_model::il::{Flow, HandlerKind, Op, OperandKind};
use weft_model::{Code, Home, Token};

use super::Frame;
use super::outline::{Located, Outline, check_token};
use super::stack::{Stack, Stacks};
use super::value::{Fit, Origin, Value};
use crate::finding::{Problem, count};
use crate::types::{Fault, Slot, Ty, World};
use crate::{codes, limits};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct State {
    pub stack: Stack,
    /// In a class's constructor, until it has called another.
    pub is_uninitialized: bool,
}

/// The prefixes of the current instruction.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Prefixes {
    pub constrained: Option<Ty>,
    pub is_readonly: bool,
    pub is_tail: bool,
}

/// Buffers that serve one body after another.
#[derive(Default)]
pub(super) struct Paths {
    stacks: Stacks,
    /// By instruction, where paths join: the state so far, and whether it is waiting to be followed.
    entries: Vec<Option<(State, bool)>>,
    pending: BinaryHeap<Reverse<usize>>,
    merged: Vec<Value>,
}

/// Nothing sensible can be said about the rest of the body.
pub(super) struct Stop;

pub(super) struct Walker<'w, 'a> {
    pub world: &'w mut World<'a>,
    pub outline: &'w Outline<'a>,
    pub frame: Frame,
    pub strict: bool,
    pub index: usize,
    pub state: State,
    pub prefixes: Prefixes,
    pub paths: &'w mut Paths,
    pub problems: &'w mut Vec<Located>,
    pub steps: usize,
}

impl Walker<'_, '_> {
    pub fn run(&mut self) -> Result<(), Stop> {
        self.paths.stacks.clear();
        self.paths.pending.clear();
        self.paths.entries.clear();
        self.paths.entries.resize(self.outline.instructions.len(), None);
        self.state = State { is_uninitialized: self.frame.constructs_class, ..State::default() };
        self.join(0)?;
        self.enter_handlers()?;

        let size = self.outline.instructions.last().map_or(0, |last| last.end as usize);
        while let Some(Reverse(start)) = self.paths.pending.pop() {
            if let Some((state, is_pending)) = &mut self.paths.entries[start] {
                (self.state, self.index, *is_pending) = (*state, start, false);
            }
            if self.steps > limits::STEPS_PER_BYTE * size {
                return Err(self.stop(Problem::new(
                    codes::TOO_COMPLEX,
                    "the method has too many paths to be checked in full",
                )));
            }
            self.follow()?;
        }
        Ok(())
    }

    fn enter_handlers(&mut self) -> Result<(), Stop> {
        let outline = self.outline;
        for handler in &outline.handlers {
            self.index = outline.index_of(handler.handler.start).unwrap_or_default();
            self.state = State::default();
            match handler.kind {
                HandlerKind::Catch(token) => {
                    let caught = self.caught_type(token);
                    self.push(Value::object(caught));
                }
                HandlerKind::Filter(start) => {
                    self.push(Value::object(Ty::OBJECT));
                    self.join(outline.index_of(start).unwrap_or_default())?;
                }
                HandlerKind::Finally | HandlerKind::Fault => {}
            }
            self.check_depth()?;
            self.join(self.index)?;
        }
        Ok(())
    }

    fn caught_type(&mut self, token: Token) -> Ty {
        match check_token(self.world.own, OperandKind::Type, token) {
            Ok(()) => self.value_type_operand(token),
            Err(problem) => {
                self.report(Problem {
                    text: "the catch handler's token is wrong".to_owned(),
                    ..problem
                });
                Ty::ANY
            }
        }
    }

    /// Runs from the current instruction to the next place where paths join.
    fn follow(&mut self) -> Result<(), Stop> {
        let outline = self.outline;
        if outline.regions.starts_try(self.index) {
            self.expect_empty("a try block must start with an empty stack");
        }
        loop {
            let decoded = &outline.instructions[self.index];
            let op = decoded.instruction.op;
            self.steps += 1;
            self.need(op.stack_effect().0.into())?;
            self.step(decoded.instruction)?;
            self.check_depth()?;
            let flow = op.flow();
            if flow != Flow::Prefix {
                self.prefixes = Prefixes::default();
            }
            if matches!(flow, Flow::Branch | Flow::Fork) {
                if op == Op::Leave {
                    self.state.stack = Stack::default();
                }
                decoded
                    .targets()
                    .try_for_each(|label| self.join(outline.index_of(label).unwrap_or_default()))?;
            }
            if !flow.falls_through() {
                return Ok(());
            }
            if outline.is_join[self.index + 1] {
                return self.join(self.index + 1);
            }
            self.index += 1;
        }
    }

    /// Brings the current state to an instruction.
    fn join(&mut self, target: usize) -> Result<(), Stop> {
        let known = self.paths.entries[target];
        let state = match known {
            None => self.state,
            Some((known, _)) => State {
                stack: self.merge(known.stack, target)?,
                is_uninitialized: known.is_uninitialized | self.state.is_uninitialized,
            },
        };
        if known.is_none_or(|(known, _)| known != state) {
            self.paths.entries[target] = Some((state, true));
            if known.is_none_or(|(_, is_pending)| !is_pending) {
                self.paths.pending.push(Reverse(target));
            }
        }
        Ok(())
    }

    /// Returns `known` itself if the current stack adds nothing to it.
    fn merge(&mut self, known: Stack, target: usize) -> Result<Stack, Stop> {
        let (mut old, mut new) = (known, self.state.stack);
        if old.depth != new.depth {
            self.index = target;
            let problem =
                Problem::new(codes::STACKS_DIFFER, "paths meet with stacks of different depths");
            return Err(self.stop(problem.contrast(count(old.depth as usize, "value"), new.depth)));
        }
        let mut has_changed = false;
        self.paths.merged.clear();
        while old != new
            && let (Some(a), Some(b)) =
                (self.paths.stacks.pop(&mut old), self.paths.stacks.pop(&mut new))
        {
            let Some(merged) = a.merge(self.world, b) else {
                self.index = target;
                let problem = Problem::new(
                    codes::STACKS_DIFFER,
                    "paths meet with different kinds of value on the stack",
                );
                return Err(self.stop(problem.contrast(a.name(self.world), b.name(self.world))));
            };
            has_changed |= merged != a;
            self.paths.merged.push(merged);
        }
        self.steps += self.paths.merged.len();
        if !has_changed {
            return Ok(known);
        }
        while let Some(value) = self.paths.merged.pop() {
            self.paths.stacks.push(&mut old, value);
        }
        Ok(old)
    }

    #[inline]
    fn check_depth(&mut self) -> Result<(), Stop> {
        if self.state.stack.depth <= self.frame.max_stack {
            return Ok(());
        }
        let problem = Problem::new(codes::STACK_OVERFLOW, "the stack outgrows .maxstack");
        Err(self.stop(problem.contrast(
            format!("at most {}", count(self.frame.max_stack as usize, "value")),
            self.state.stack.depth,
        )))
    }

    #[inline]
    pub fn need(&mut self, values: usize) -> Result<(), Stop> {
        if self.state.stack.depth as usize >= values {
            return Ok(());
        }
        let problem = Problem::new(codes::STACK_UNDERFLOW, "the stack has too few values");
        Err(self.stop(problem.contrast(count(values, "value"), self.state.stack.depth)))
    }

    #[inline]
    pub fn expect_empty(&mut self, rule: &str) {
        let depth = self.state.stack.depth;
        if depth > 0 {
            self.report(
                Problem::new(codes::STACK_NOT_EMPTY, rule).contrast("no other values", depth),
            );
        }
    }

    #[inline]
    pub fn push(&mut self, value: Value) {
        self.paths.stacks.push(&mut self.state.stack, value);
    }

    #[inline]
    pub fn push_type(&mut self, ty: Ty) {
        self.push(Value::of(self.world, ty));
    }

    /// Pops a value that may be `this` before its base constructor has run.
    #[inline]
    pub fn pop_unready(&mut self) -> Value {
        self.paths.stacks.pop(&mut self.state.stack).unwrap_or(Value::ANY)
    }

    #[inline]
    pub fn pop(&mut self) -> Value {
        let value = self.pop_unready();
        if self.state.is_uninitialized && value.origin == Origin::This {
            self.refuse(
                codes::UNINITIALIZED_THIS,
                "'this' is used before a base constructor has run",
            );
        }
        value
    }

    /// Pops a value that a delegate or a closure keeps. C# has `this` kept early for a primary constructor's lambdas.
    #[inline]
    pub fn pop_captured(&mut self) -> Value {
        let value = self.pop_unready();
        if self.state.is_uninitialized && value.origin == Origin::This {
            self.note_unsafe("'this' is captured before a base constructor has run");
        }
        value
    }

    /// Pops a value that will be stored as `ty`.
    #[inline]
    pub fn pop_as(&mut self, ty: Ty, role: &str) -> Value {
        let value = self.pop();
        self.store(value, ty, role);
        value
    }

    #[inline]
    pub fn store(&mut self, value: Value, ty: Ty, role: &str) {
        let fit = value.fit(self.world, ty);
        self.judge_type(fit, value, ty, role);
    }

    #[inline]
    pub fn judge_type(&mut self, fit: Fit, value: Value, ty: Ty, role: &str) {
        if self.is_reported(fit) {
            let (expected, found) = (self.world.name(ty), value.name(self.world));
            let (expected, found) = if expected == found {
                self.world.distinct_names(ty, value.ty)
            } else {
                (expected, found)
            };
            self.misfit(fit, role, expected, found);
        }
    }

    #[inline]
    pub fn judge(&mut self, fit: Fit, value: Value, expected: &str, role: &str) {
        if self.is_reported(fit) {
            self.misfit(fit, role, expected.to_owned(), value.name(self.world));
        }
    }

    #[inline]
    pub fn is_reported(&self, fit: Fit) -> bool {
        fit == Fit::Wrong || fit == Fit::Unsafe && self.strict
    }

    #[cold]
    pub fn misfit(&mut self, fit: Fit, role: &str, expected: String, found: String) {
        // Taking one type for another is what this class is for.
        let is_meant = self.world.own.is_type(
            self.world.scope.owner(),
            "System.Runtime.CompilerServices",
            "Unsafe",
        );
        let problem = match fit {
            Fit::Wrong if !is_meant => {
                Problem::new(codes::WRONG_TYPE, format!("{role} has the wrong type"))
            }
            _ if !self.strict => return,
            _ => Problem::new(codes::UNSAFE_CODE, format!("{role} is converted without a check")),
        };
        self.report(problem.contrast(expected, found));
    }

    /// Pops an object reference.
    pub fn pop_object(&mut self, role: &str) -> Value {
        let value = self.pop();
        self.expect_object(value, role)
    }

    pub fn expect_object(&mut self, value: Value, role: &str) -> Value {
        let fit = match value.slot {
            Slot::Object | Slot::Any => Fit::Safe,
            _ => Fit::unsafe_if(value.is_unboxed_object(self.world)),
        };
        self.judge(fit, value, "an object reference", role);
        value
    }

    /// Pops an index, a length or a size.
    pub fn pop_integer(&mut self, role: &str) {
        let value = self.pop();
        let fit = match value.slot {
            Slot::Int32 | Slot::Native | Slot::Any => Fit::Safe,
            slot => Fit::unsafe_if(slot == Slot::Int64),
        };
        self.judge(fit, value, "int32 or native int", role);
    }

    /// The type that an operand names, or [`Ty::ANY`] after reporting why it cannot be used.
    pub fn type_operand(&mut self, token: Token) -> Ty {
        let ty = self.world.type_token(Home::Own, token);
        self.check_visible(ty);
        let outcome = self.world.check_type(ty);
        if self.accept(outcome) { ty } else { Ty::ANY }
    }

    /// The same, for a type that a value in the heap can have.
    pub fn value_type_operand(&mut self, token: Token) -> Ty {
        let ty = self.type_operand(token);
        if ty != Ty::VOID && self.world.slot(ty) != Slot::Address {
            return ty;
        }
        self.refuse(
            codes::BAD_OPERAND,
            format!("{} is not a type that the instruction takes", self.world.name(ty)),
        );
        Ty::ANY
    }

    #[inline]
    pub fn check_visible(&mut self, ty: Ty) {
        if let Some(hidden) = self.world.hidden_part(ty) {
            self.refuse(
                codes::INACCESSIBLE,
                format!("the type {} is not accessible here", self.world.name(hidden)),
            );
        }
    }

    /// Whether there was no fault. One is reported, or noted as a gap.
    #[inline]
    pub fn accept(&mut self, outcome: Result<(), Fault>) -> bool {
        if let Some(problem) = outcome.err().and_then(|fault| self.world.admit(fault)) {
            self.report(problem);
        }
        outcome.is_ok()
    }

    #[inline]
    pub fn note_unsafe(&mut self, text: &str) {
        if self.strict {
            self.refuse(codes::UNSAFE_CODE, text);
        }
    }

    #[cold]
    pub fn refuse(&mut self, code: Code, text: impl Into<String>) {
        self.report(Problem::new(code, text));
    }

    #[cold]
    pub fn report(&mut self, problem: Problem) {
        self.problems.push((Some(self.outline.instructions[self.index].offset), problem));
    }

    #[cold]
    pub fn stop(&mut self, problem: Problem) -> Stop {
        self.report(problem);
        Stop
    }
}
