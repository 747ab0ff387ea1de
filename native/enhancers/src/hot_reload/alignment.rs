//! Finds the compiler's code again in an enhanced body. Whatever it does not recognise is not repaired.

use std::ops::Range;

use weft_model::il::{Body, HandlerKind, Instruction, Item, Label, Local, Op, Operand, SourceSpan};
use weft_model::{Module, Token};

/// A body by its instructions.
pub(super) struct Code {
    pub body: Body,
    pub steps: Vec<Step>,
    /// By label, the number of the instruction that it stands before.
    labels: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Step {
    pub instruction: Instruction,
    /// Its place among the body's items.
    pub item: usize,
    source: Option<SourceSpan>,
}

/// Where an enhanced body has the whole of the compiler's.
pub(super) struct Enclosed {
    /// Without the way out, if that ends the compiler's code.
    pub steps: Range<usize>,
    /// Otherwise, the instructions that stand for a `ret`.
    pub exit: Range<usize>,
}

/// Where an enhanced `MoveNext` has the parts of an async method's own.
pub(super) struct Guarded {
    /// The user's code, inside the compiler's `try`.
    pub steps: Range<usize>,
    /// What has been put before an await in it, while the arguments of that call are on the stack.
    pub suspension: Range<usize>,
    /// What stands for the last `ret`.
    pub end: usize,
    /// For `SetResult` and `SetException`.
    pub reports: [Report; 2],
}

/// A jump that has taken the place of a call which completes the task.
#[derive(Clone, Copy)]
pub(super) struct Report {
    /// The field that the call was made on.
    pub receiver: Token,
    pub value: Option<Local>,
    pub target: Label,
}

impl Code {
    pub fn new(body: Body) -> Self {
        let (mut steps, mut source) = (Vec::new(), None);
        let mut labels = vec![usize::MAX; body.label_positions().len()];
        for (item, &it) in body.items.iter().enumerate() {
            match it {
                Item::Label(label) => labels[label.0 as usize] = steps.len(),
                Item::Source(span) => source = (!span.is_hidden()).then_some(span),
                Item::Instruction(instruction) => {
                    steps.push(Step { instruction, item, source: source.take() });
                }
            }
        }
        Self { body, steps, labels }
    }

    pub fn step_at(&self, label: Label) -> usize {
        self.labels[label.0 as usize]
    }

    pub fn enclosed(&self, inner: &Code) -> Option<Enclosed> {
        let (last, rest) = inner.steps.split_last()?;
        let ends_with_exit = last.instruction.op == Op::Ret;
        let wanted = if ends_with_exit { rest } else { &inner.steps };
        if wanted.is_empty() {
            // Nothing but `ret`, as an iterator's `Dispose` can be. Only a handler may have another empty block.
            let is_empty_block = |&at: &usize| {
                self.steps[at].instruction.op == Op::Leave && self.starts_protection(at)
            };
            let at = (0..self.steps.len()).find(is_empty_block)?;
            return Some(Enclosed { steps: at..at, exit: at..at });
        }
        only((0..self.steps.len()).filter_map(|start| {
            let (mut at, mut exit) = (start, None);
            for step in wanted {
                let end = self.end_of(step, at)?;
                exit = (step.instruction.op == Op::Ret).then_some(at..end).or(exit);
                at = end;
            }
            if !ends_with_exit {
                return Some(Enclosed { steps: start..at, exit: exit? });
            }
            let follows = self.steps.get(at)?;
            let is_found = last.source.is_none() || last.source == follows.source;
            is_found.then_some(Enclosed { steps: start..at, exit: at..at })
        }))
    }

    pub fn guarded(&self, inner: &Code, module: &Module) -> Option<Guarded> {
        let catches = inner.body.handlers.iter().rev();
        let catches = catches.filter(|it| matches!(it.kind, HandlerKind::Catch(_)));
        let guard = catches.min_by_key(|it| inner.step_at(it.protected.start))?.protected;
        let own = inner.step_at(guard.start)..inner.step_at(guard.end);
        let (last, epilogue) = inner.steps[own.end..].split_last()?;
        let name_of =
            |step: &Step| Some(module.string(module.member_parts(step.instruction.token())?.1));
        let (steps, suspension) = only((0..self.steps.len()).filter_map(|start| {
            let (mut at, mut suspension) = (start, None);
            for step in &inner.steps[own.clone()] {
                if matches!(name_of(step), Some("AwaitUnsafeOnCompleted" | "AwaitOnCompleted")) {
                    let call =
                        (at..self.steps.len()).find(|&it| self.end_of(step, it).is_some())?;
                    suspension =
                        suspension.filter(|it: &Range<usize>| !it.is_empty()).or(Some(at..call));
                    at = call;
                }
                at = self.end_of(step, at)?;
            }
            // Without an await, nothing shows what a new one would get.
            Some((start..at, suspension?))
        }))?;

        let (mut at, mut receiver, mut reports) = (steps.end, Token::NULL, [None; 2]);
        for step in epilogue {
            let Instruction { op, .. } = step.instruction;
            let name = name_of(step);
            if let Some(kind) =
                ["SetResult", "SetException"].iter().position(|&it| Some(it) == name)
            {
                let value = self.variable(Op::Stloc, at).map(Local);
                at += usize::from(value.is_some());
                let [pop, jump] = [self.steps.get(at)?, self.steps.get(at + 1)?];
                let (Op::Pop, Operand::Label(target)) =
                    (pop.instruction.op, jump.instruction.operand)
                else {
                    return None;
                };
                (reports[kind], at) = (Some(Report { receiver, value, target }), at + 2);
                continue;
            }
            if matches!(op, Op::Ldfld | Op::Ldflda) {
                receiver = step.instruction.token();
            }
            at = self.end_of(step, at)?;
        }
        let reports = [reports[0]?, reports[1]?];
        (last.instruction.op == Op::Ret).then_some(Guarded { steps, suspension, end: at, reports })
    }

    /// If what stands for `wanted` begins at `at`, where it ends.
    fn end_of(&self, wanted: &Step, at: usize) -> Option<usize> {
        let found = self.steps.get(at)?;
        if wanted.source.is_some() && wanted.source != found.source {
            return None;
        }
        let (wanted, found) = (wanted.instruction, found.instruction);
        if wanted.op == Op::Ret && found.op != Op::Ret {
            let jump = at + usize::from(found.op == Op::Stloc);
            return (self.steps.get(jump)?.instruction.op == Op::Leave).then_some(jump + 1);
        }
        let is_jump = matches!(wanted.operand, Operand::Label(_) | Operand::Switch(_));
        (wanted.op == found.op && (is_jump || wanted.operand == found.operand)).then_some(at + 1)
    }

    fn variable(&self, op: Op, at: usize) -> Option<u16> {
        match self.steps.get(at)?.instruction {
            Instruction { op: found, operand: Operand::Variable(number) } if found == op => {
                Some(number)
            }
            _ => None,
        }
    }

    fn starts_protection(&self, at: usize) -> bool {
        self.body.handlers.iter().any(|it| self.step_at(it.protected.start) == at)
    }
}

fn only<T>(mut candidates: impl Iterator<Item = T>) -> Option<T> {
    candidates.next().filter(|_| candidates.next().is_none())
}
