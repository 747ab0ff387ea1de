//! Follows values over the evaluation stack.

use rustc_hash::{FxHashMap, FxHashSet};
use weft_model::il::{Body, Flow, Instruction, Item, Op, Operand};
use weft_model::{MethodId, Module, Result, Token};

/// Further on, an address counts as escaped, so that no body takes quadratic time.
const LOOK_AHEAD: usize = 64;

pub(super) enum AddressUse {
    Read,
    Write,
    /// It may be kept, and written through at any time.
    Unknown,
}

/// What becomes of the address on top of the stack. Compilers take one for as little as `price.ToString()`,
/// and an address of unknown use makes every later save look at the field.
pub(super) fn use_of_address(
    module: &Module,
    following: &[Item],
    is_immutable: bool,
) -> Result<AddressUse> {
    let mut above = 0;
    for (distance, item) in following.iter().take(LOOK_AHEAD).enumerate() {
        let Item::Instruction(instruction) = *item else { continue };
        if !matches!(instruction.op.flow(), Flow::Next | Flow::Call | Flow::Prefix) {
            break;
        }
        let (pops, pushes) = module.stack_effect(instruction)?;
        if pops <= above {
            above = above - pops + pushes;
            continue;
        }
        let is_receiver = pops == above + 1;
        match instruction.op {
            Op::Ldflda => {}
            Op::Ldfld | Op::Ldobj => return Ok(AddressUse::Read),
            Op::Initobj if distance == 0 => return Ok(AddressUse::Write),
            Op::Call | Op::Callvirt
                if is_receiver && only_reads(module, instruction, is_immutable)? =>
            {
                return Ok(AddressUse::Read);
            }
            _ => break,
        }
    }
    Ok(AddressUse::Unknown)
}

fn only_reads(module: &Module, call: Instruction, is_immutable: bool) -> Result<bool> {
    let is_read_only = |token: Token| {
        module
            .find_attribute(token, "System.Runtime.CompilerServices", "IsReadOnlyAttribute")
            .is_some()
    };
    let callee = call.token();
    let owner = module.member_parts(callee).map_or(Token::NULL, |(owner, _)| owner);
    Ok(module.call_shape(callee)?.has_implicit_this
        && !is_constructor(module, callee)
        && (is_immutable || is_read_only(callee) || is_read_only(owner)))
}

fn is_constructor(module: &Module, callee: Token) -> bool {
    module.member_parts(callee).is_some_and(|(_, name)| module.string_is(name, ".ctor"))
}

/// The items that access a field of `this` before the base constructor has run. Such an object has no
/// manager, and may not be passed to a method.
pub(super) fn accesses_before_construction(
    module: &Module,
    method: MethodId,
    body: &Body,
) -> Result<FxHashSet<usize>> {
    let mut found = FxHashSet::default();
    if !module.is_instance_constructor(method) {
        return Ok(found);
    }
    // For each value, whether it is `this`.
    let mut stack: Vec<bool> = Vec::new();
    let mut at_labels = FxHashMap::default();
    for (index, item) in body.items.iter().enumerate() {
        let instruction = match item {
            Item::Instruction(instruction) => instruction,
            Item::Label(label) => {
                stack = at_labels.remove(label).unwrap_or(stack);
                continue;
            }
            Item::Source(_) => continue,
        };
        let (pops, pushes) = module.stack_effect(*instruction)?;
        let remaining = stack.len().saturating_sub(pops as usize);
        let is_on_this = stack.get(remaining) == Some(&true);
        match instruction.op {
            Op::Call if is_on_this && is_constructor(module, instruction.token()) => break,
            Op::Ldfld | Op::Ldflda | Op::Stfld if is_on_this => _ = found.insert(index),
            _ => {}
        }
        let pushes_this = match instruction.op {
            Op::Ldarg => instruction.operand == Operand::Variable(0),
            op => op == Op::Dup && is_on_this,
        };
        stack.truncate(remaining);
        stack.resize(remaining + pushes as usize, pushes_this);
        at_labels.extend(body.targets(instruction).iter().map(|&target| (target, stack.clone())));
    }
    Ok(found)
}
