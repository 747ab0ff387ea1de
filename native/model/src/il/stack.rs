//! How deep the evaluation stack gets.

use super::assemble::Assembly;
use super::{Body, Flow, HandlerKind, Instruction, Item, Label, Op};
use crate::{Module, Result};

impl Module {
    /// How many values an instruction pops and pushes. What `ret` pops depends on the method, and is left out.
    #[inline]
    pub fn stack_effect(&self, instruction: Instruction) -> Result<(u32, u32)> {
        if instruction.op.flow() != Flow::Call {
            let (pops, pushes) = instruction.op.stack_effect();
            return Ok((pops.into(), pushes.into()));
        }
        let shape = self.call_shape(instruction.token())?;
        let pops = shape.params + u32::from(shape.has_implicit_this);
        Ok(match instruction.op {
            Op::Newobj => (shape.params, 1),
            Op::Calli => (pops + 1, shape.has_result.into()),
            _ => (pops, shape.has_result.into()),
        })
    }
}

/// What [`max_depth`] keeps from one body to the next, as long as the module does not change.
#[derive(Default)]
pub(super) struct Paths {
    is_reached: Vec<bool>,
    /// The index of each path's first item, and the depth there.
    pending: Vec<(u32, u32)>,
    /// By the low bits of its token, a recent call and its effect. Injected code makes the same few calls everywhere.
    calls: [Option<(Instruction, (u32, u32))>; 16],
}

/// Follows every path once. Paths that disagree are for the verifier to report.
pub(super) fn max_depth(
    module: &Module,
    body: &Body,
    assembly: &Assembly,
    paths: &mut Paths,
) -> Result<u32> {
    let Paths { is_reached, pending, calls } = paths;
    pending.clear();
    is_reached.clear();
    is_reached.resize(assembly.placed_labels(), false);
    // Only the first path to reach a label gets its index.
    let mut reach = |label: Label| {
        let (number, index) = assembly.place_of(label)?;
        (!std::mem::replace(&mut is_reached[number], true)).then_some(index)
    };

    for handler in &body.handlers {
        let holds_exception =
            matches!(handler.kind, HandlerKind::Catch(_) | HandlerKind::Filter(_));
        pending
            .extend(reach(handler.handler.start).map(|index| (index + 1, holds_exception.into())));
        if let HandlerKind::Filter(start) = handler.kind {
            pending.extend(reach(start).map(|index| (index + 1, 1)));
        }
    }

    let mut max = 0;
    let mut path = Some((0, 0u32));
    while let Some((start, mut depth)) = path {
        max = max.max(depth);
        for item in &body.items[start as usize..] {
            match item {
                Item::Source(_) => {}
                // Labels can share a position, so the path that took this one may not have started yet; it will.
                Item::Label(label) if reach(*label).is_none() => break,
                Item::Label(_) => {}
                Item::Instruction(instruction) => {
                    let (pops, pushes) = if instruction.op.flow() == Flow::Call {
                        match &mut calls[instruction.token().0 as usize % calls.len()] {
                            Some((call, effect)) if call == instruction => *effect,
                            other => {
                                other.insert((*instruction, module.stack_effect(*instruction)?)).1
                            }
                        }
                    } else {
                        let (pops, pushes) = instruction.op.stack_effect();
                        (pops.into(), pushes.into())
                    };
                    depth = if instruction.op == Op::Leave {
                        0
                    } else {
                        depth.saturating_sub(pops) + pushes
                    };
                    max = max.max(depth);
                    for &target in body.targets(instruction) {
                        if let Some(index) = reach(target) {
                            pending.push((index + 1, depth));
                        }
                    }
                    if !instruction.op.flow().falls_through() {
                        break;
                    }
                }
            }
        }
        path = pending.pop();
    }
    Ok(max)
}
