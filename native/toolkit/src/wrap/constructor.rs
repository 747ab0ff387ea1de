//! Finds where a constructor's instance becomes usable.

use weft_model::il::{Body, Item, Op};
use weft_model::{MethodId, Module};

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
    (!branch_crosses && !handler_crosses).then_some(end)
}
