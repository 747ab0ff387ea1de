//! Follows a value over the evaluation stack and through locals, along all branches, to the instructions that take it.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::il::{Body, HandlerKind, Instruction, Item, Label, Op, Operand};
use weft_model::{Module, Result};

/// In items. A longer way is given up, so that no body takes quadratic time.
const LONGEST_WAY: usize = 512;

/// The position of the branch to a handler.
const ANYWHERE: usize = usize::MAX;

#[derive(Debug, Clone, Copy)]
pub struct Consumer {
    /// Its index among the body's items.
    pub position: usize,
    pub instruction: Instruction,
    /// Which of the values that it pops this is, counted from the deepest.
    pub operand: usize,
    /// It takes the address of a field inside the value.
    pub is_part: bool,
}

#[derive(Debug, Default)]
pub struct Trail {
    pub consumers: Vec<Consumer>,
    /// Whether the consumers can get no other value in its place, as they can after `c ? a : b`.
    pub is_alone: bool,
    /// Whether it waits in a local, so that any code can run before a consumer.
    pub is_kept: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Slot {
    Other,
    Whole,
    Part,
}

/// Serves one body, as long as its items stay the same.
pub struct Follower {
    labels: Vec<Option<u32>>,
    /// The positions of the branches to each label.
    branches: FxHashMap<Label, Vec<usize>>,
    /// By the position of a store to a local, those of the loads that can get only its value, if no other load can.
    loads: FxHashMap<usize, Vec<usize>>,
}

impl Follower {
    pub fn new(body: &Body) -> Self {
        let mut branches = FxHashMap::<_, Vec<_>>::default();
        let mut locals = FxHashMap::<Operand, Vec<_>>::default();
        for (position, item) in body.items.iter().enumerate() {
            let Item::Instruction(instruction) = item else { continue };
            for &label in body.targets(instruction) {
                branches.entry(label).or_default().push(position);
            }
            if matches!(instruction.op, Op::Ldloc | Op::Ldloca | Op::Stloc) {
                locals.entry(instruction.operand).or_default().push((position, instruction.op));
            }
        }
        for handler in &body.handlers {
            let filter =
                if let HandlerKind::Filter(start) = handler.kind { Some(start) } else { None };
            for start in filter.into_iter().chain([handler.handler.start]) {
                branches.entry(start).or_default().push(ANYWHERE);
            }
        }
        let mut follower =
            Self { labels: body.label_positions(), branches, loads: FxHashMap::default() };
        for uses in locals.values().filter(|uses| uses.iter().all(|it| it.1 != Op::Ldloca)) {
            // Compilers use one slot for one variable after another.
            let runs: Vec<_> = uses.chunk_by(|_, next| next.1 == Op::Ldloc).collect();
            if runs.iter().all(|run| {
                run[0].1 == Op::Stloc
                    && (runs.len() == 1 || follower.is_closed(body, run[0].0, run[run.len() - 1].0))
            }) {
                follower.loads.extend(
                    runs.iter().map(|run| (run[0].0, run[1..].iter().map(|it| it.0).collect())),
                );
            }
        }
        follower
    }

    /// Whether the items up to `last` can only be reached through `first`.
    fn is_closed(&self, body: &Body, first: usize, last: usize) -> bool {
        let is_entered = |label: &Label| {
            let mut sources = self.branches.get(label).into_iter().flatten();
            sources.any(|it| !(first..last).contains(it))
        };
        last - first <= LONGEST_WAY
            && !body.items[first..last]
                .iter()
                .any(|it| matches!(it, Item::Label(label) if is_entered(label)))
    }

    /// What becomes of the value that the instruction at `start` pushes. `None` if that is too far away.
    pub fn follow(&self, module: &Module, body: &Body, start: usize) -> Result<Option<Trail>> {
        let (mut trail, mut seen, mut way) =
            (Trail::default(), FxHashSet::default(), FxHashSet::from_iter([start]));
        let mut pending = vec![(start + 1, vec![Slot::Whole])];
        while let Some((position, mut stack)) = pending.pop() {
            if stack.iter().all(|&it| it == Slot::Other) || !seen.insert((position, stack.clone()))
            {
                continue;
            } else if seen.len() > LONGEST_WAY {
                return Ok(None);
            }
            let Some(item) = body.items.get(position) else { continue };
            way.insert(position);
            if let Some(loads) = self.loads.get(&position) {
                let stored = stack.pop().filter(|&it| it != Slot::Other);
                for (&load, stored) in loads.iter().filter_map(|it| Some((it, stored?))) {
                    trail.is_kept = true;
                    way.insert(load);
                    pending.push((load + 1, vec![stored]));
                }
            } else if let Item::Instruction(instruction) = *item {
                step(module, (position, instruction), &mut stack, &mut trail.consumers)?;
                for label in body.targets(&instruction) {
                    let target = self.labels.get(label.0 as usize).copied().flatten();
                    pending.extend(target.map(|it| (it as usize, stack.clone())));
                }
                if !instruction.op.flow().falls_through() {
                    continue;
                }
            }
            pending.push((position + 1, stack));
        }
        trail.consumers.sort_by_key(|it| (it.position, it.operand, it.is_part));
        trail.consumers.dedup_by_key(|it| (it.position, it.operand, it.is_part));
        trail.is_alone = way.iter().all(|&it| !self.is_entered_from_outside(body, it, &way));
        Ok(Some(trail))
    }

    fn is_entered_from_outside(
        &self,
        body: &Body,
        position: usize,
        way: &FxHashSet<usize>,
    ) -> bool {
        let Item::Label(label) = body.items[position] else { return false };
        let mut earlier = body.items[..position].iter().enumerate().rev();
        let falls_in = earlier.find_map(|(at, item)| match item {
            Item::Instruction(it) => Some(it.op.flow().falls_through() && !way.contains(&at)),
            Item::Label(it) if self.branches.contains_key(it) => Some(!way.contains(&at)),
            _ => None,
        });
        falls_in == Some(true)
            || self.branches.get(&label).is_some_and(|all| all.iter().any(|it| !way.contains(it)))
    }
}

/// `stack` has only what lies on and above the value.
fn step(
    module: &Module,
    (position, instruction): (usize, Instruction),
    stack: &mut Vec<Slot>,
    consumers: &mut Vec<Consumer>,
) -> Result<()> {
    match (instruction.op, stack.last_mut()) {
        (Op::Dup, Some(&mut top)) => stack.push(top),
        (Op::Ldflda, Some(top)) if *top != Slot::Other => *top = Slot::Part,
        (op, _) => {
            let (pops, pushes) =
                if op == Op::Ret { (1, 0) } else { module.stack_effect(instruction)? };
            for operand in (0..pops as usize).rev() {
                if let Some(slot @ (Slot::Whole | Slot::Part)) = stack.pop() {
                    consumers.push(Consumer {
                        position,
                        instruction,
                        operand,
                        is_part: slot == Slot::Part,
                    });
                }
            }
            stack.resize(stack.len() + pushes as usize, Slot::Other);
        }
    }
    Ok(())
}
