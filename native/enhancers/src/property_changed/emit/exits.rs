//! Where the events go in a setter that stores to no field of its own: at the end, unless it has refused the value.

use rustc_hash::FxHashSet;
use weft_model::il::{Body, Flow, Instruction, Item, Op, Operand};
use weft_model::{Module, Result};

/// Positions are those of the body's items.
pub(super) struct Exits {
    /// The `ret` that all ways out are to share.
    pub last: usize,
    /// The instructions after which the setter has taken the value. `None` if there is only one way through it.
    pub acceptances: Option<FxHashSet<usize>>,
}

/// A setter has taken the value once it has run its last statement, or one that hands the value on. Where it cannot
/// compare at the end to see a change, any statement with an effect counts.
pub(super) fn find(module: &Module, body: &Body, can_compare: bool) -> Result<Option<Exits>> {
    let instructions = body.items.iter().enumerate().filter_map(|(position, item)| match item {
        Item::Instruction(instruction) if instruction.op != Op::Nop => {
            Some((position, *instruction))
        }
        _ => None,
    });
    let instructions: Vec<_> = instructions.collect();
    let Some(place) = instructions.iter().rposition(|(_, it)| it.op == Op::Ret) else {
        return Ok(None);
    };
    let last = instructions[place].0;
    if instructions.iter().all(|(_, it)| body.targets(it).is_empty()) {
        return Ok(Some(Exits { last, acceptances: None }));
    }

    let mut acceptances = FxHashSet::default();
    let before_last = instructions[..place].last().filter(|(_, it)| it.op.flow().falls_through());
    acceptances.extend(before_last.map(|&(position, _)| position));
    let (mut copies, mut has_value) = (FxHashSet::default(), false);
    for (position, instruction) in instructions {
        match (instruction.op, instruction.operand) {
            (Op::Ldarg | Op::Ldarga, Operand::Variable(1)) => has_value = true,
            (Op::Ldloc | Op::Ldloca, local) => has_value |= copies.contains(&local),
            (Op::Stloc, local) => copies.extend(std::mem::take(&mut has_value).then_some(local)),
            (op, _) if op == Op::Starg || op.flow() == Flow::Fork => has_value = false,
            _ if has_effect(module, instruction)? => {
                let counts = std::mem::take(&mut has_value) || !can_compare;
                acceptances.extend(counts.then_some(position));
            }
            _ => {}
        }
    }
    Ok(Some(Exits { last, acceptances: Some(acceptances) }))
}

/// Whether the instruction ends a statement that is there for what it changes.
fn has_effect(module: &Module, instruction: Instruction) -> Result<bool> {
    let (pops, pushes) = module.stack_effect(instruction)?;
    Ok(pops != 0 && pushes == 0 && matches!(instruction.op.flow(), Flow::Next | Flow::Call))
}
