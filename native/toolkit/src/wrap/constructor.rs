//! Finds where a constructor's instance becomes usable.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::il::{Body, Instruction, Item, Op, Operand};
use weft_model::{MethodId, Module, Result};

/// How many items run up to and including the call of the base or a sibling constructor.
/// `None` unless there is one such call, and every path goes through it once.
pub fn end_of_base_call(module: &Module, method: MethodId, body: &Body) -> Option<usize> {
    let owner = module.declaring_type(method);
    let types = [owner.token(), module.generic_definition(module.get(owner).extends)];
    // Any other instance of a class is made by `newobj`, so such a call can only be given `this`.
    let is_base_call = |item: &Item| match item {
        Item::Instruction(call) if matches!(call.op, Op::Call | Op::Callvirt) => {
            module.member_parts(call.token()).is_some_and(|(parent, name)| {
                module.string_is(name, ".ctor")
                    && types.contains(&module.generic_definition(parent))
            })
        }
        _ => false,
    };
    let end = body.items.iter().position(is_base_call)? + 1;
    if body.items[end..].iter().any(is_base_call) {
        return None;
    }
    is_passed_once(body, end).then_some(end)
}

/// The same for a struct's `: this(...)`, which is an `initobj` if it names no constructor. A struct also does both to
/// its locals, so this follows `this` on the stack.
pub fn end_of_this_call(module: &Module, body: &Body) -> Option<usize> {
    let (mut cleared, mut has_statements) = (None, false);
    for step in follow_this(module, body) {
        let (index, instruction, is_on_this) = step.ok()?;
        match instruction.op {
            Op::Call if is_on_this && names_constructor(module, instruction) => {
                return Some(index + 1).filter(|&end| is_passed_once(body, end));
            }
            // A later one is the statement `this = default`.
            Op::Initobj if is_on_this && !has_statements => {
                (cleared, has_statements) = (Some(index + 1), true);
            }
            op => has_statements |= is_on_this || matches!(op, Op::Call | Op::Callvirt),
        }
    }
    cleared.filter(|&end| is_passed_once(body, end))
}

/// The items of a constructor that access a field of `this` before another constructor has run on it, which in a struct
/// may be never. Such an object may not be passed to a method.
pub fn accesses_before_construction(
    module: &Module,
    method: MethodId,
    body: &Body,
) -> Result<FxHashSet<usize>> {
    let mut found = FxHashSet::default();
    if !module.is_instance_constructor(method) {
        return Ok(found);
    }
    for step in follow_this(module, body) {
        let (index, instruction, true) = step? else { continue };
        match instruction.op {
            Op::Call if names_constructor(module, instruction) => break,
            Op::Ldfld | Op::Ldflda | Op::Stfld => _ = found.insert(index),
            _ => {}
        }
    }
    Ok(found)
}

fn names_constructor(module: &Module, call: Instruction) -> bool {
    module.member_parts(call.token()).is_some_and(|(_, name)| module.string_is(name, ".ctor"))
}

/// Each instruction with its index among the items, and whether its first operand is `this`.
fn follow_this(
    module: &Module,
    body: &Body,
) -> impl Iterator<Item = Result<(usize, Instruction, bool)>> {
    let (mut stack, mut at_labels) = (Vec::new(), FxHashMap::default());
    body.items.iter().enumerate().filter_map(move |(index, item)| {
        let instruction = match *item {
            Item::Instruction(instruction) => instruction,
            Item::Label(label) => {
                stack = at_labels.remove(&label).unwrap_or_else(|| std::mem::take(&mut stack));
                return None;
            }
            Item::Source(_) => return None,
        };
        Some(module.stack_effect(instruction).map(|(pops, pushes)| {
            let rest = stack.len().saturating_sub(pops as usize);
            let is_on_this = stack.get(rest) == Some(&true);
            let is_this = instruction == Instruction::new(Op::Ldarg, Operand::Variable(0))
                || instruction.op == Op::Dup && is_on_this;
            stack.truncate(rest);
            stack.resize(rest + pushes as usize, is_this);
            at_labels.extend(body.targets(&instruction).iter().map(|&it| (it, stack.clone())));
            if !instruction.op.flow().falls_through() {
                stack.clear();
            }
            (index, instruction, is_on_this)
        }))
    })
}

/// Whether every path goes once from the items before `end` to the others.
fn is_passed_once(body: &Body, end: usize) -> bool {
    let positions = body.label_positions();
    let is_before = |label: weft_model::il::Label| {
        positions.get(label.0 as usize).copied().flatten().is_some_and(|at| (at as usize) < end)
    };
    let branch_crosses = body.items.iter().enumerate().any(|(index, item)| match item {
        Item::Instruction(instruction) => {
            index < end && instruction.op == Op::Ret
                || body.targets(instruction).iter().any(|&to| is_before(to) != (index < end))
        }
        _ => false,
    });
    let handler_crosses = body.handlers.iter().any(|handler| {
        handler.labels().any(|label| is_before(label) != is_before(handler.protected.start))
    });
    !branch_crosses && !handler_crosses
}
