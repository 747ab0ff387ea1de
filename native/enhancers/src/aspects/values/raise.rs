//! Finds where the handlers that code has loaded from an event's field are called.

use weft_model::Module;
use weft_model::il::Op;
use weft_toolkit::build::{Consumer, Trail};

/// What a delegate can be given to without being called there or later.
const HARMLESS: [&str; 4] = ["op_Equality", "op_Inequality", "Combine", "Remove"];

/// The positions of the calls of `Invoke`, and whether the handlers go anywhere else.
pub(super) fn calls(module: &Module, trail: Option<Trail>) -> (Vec<usize>, bool) {
    let (mut calls, mut escapes) = (Vec::new(), false);
    let Some(trail) = trail else { return (calls, true) };
    for Consumer { position, instruction, operand, .. } in trail.consumers {
        let name = module.member_parts(instruction.token()).map_or("", |it| module.string(it.1));
        match instruction.op {
            Op::Pop | Op::Brtrue | Op::Brfalse | Op::Ceq | Op::CgtUn | Op::Beq | Op::BneUn => {}
            Op::Call if HARMLESS.contains(&name) => {}
            Op::Callvirt if trail.is_alone && operand == 0 && name == "Invoke" => {
                calls.push(position)
            }
            _ => escapes = true,
        }
    }
    (calls, escapes)
}
