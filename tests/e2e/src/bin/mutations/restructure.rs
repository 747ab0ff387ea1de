//! Inserts, deletes and moves instructions and adds handlers, as a custom enhancer does, so that the code shifts.

use weft_model::il::{Handler, HandlerKind, Instruction, Item, Op, Span};
use weft_model::{MethodId, Module};

use crate::mutate::{Mutant, Random};

/// `targets` are the numbers of the instructions to aim at.
pub fn mutate(
    module: &mut Module,
    method: MethodId,
    targets: &[usize],
    random: &mut Random,
) -> Option<Mutant> {
    let mut body = module.body(method).ok()?;
    let is_instruction = |&at: &usize| matches!(body.items[at], Item::Instruction(_));
    let places: Vec<usize> = (0..body.items.len()).filter(is_instruction).collect();
    let mut target = || places.get(random.pick(targets)?).copied();
    let (at, second, other) = (target()?, target()?, random.pick(&places)?);
    let item = body.items[at];
    let (kind, description) = match random.below(5) {
        0 => {
            let (copy, at) = (body.items[other], at + random.below(2));
            body.items.insert(at, copy);
            ("shifted code", format!("{copy:?} is inserted as item {at}"))
        }
        1 => {
            body.items.remove(at);
            ("shifted code", format!("item {at}, {item:?}, is deleted"))
        }
        2 => {
            body.items.remove(at);
            body.items.insert(second, item);
            ("shifted code", format!("item {at}, {item:?}, is moved to {second}"))
        }
        _ => {
            let (first, last) = (at.min(second), at.max(second));
            let [start, middle, end] = [(); 3].map(|()| body.new_label());
            let leave = Item::Instruction(Instruction::new(Op::Leave, end));
            let finish = Item::Instruction(Instruction::new(Op::Endfinally, ()));
            body.items.splice(last..last, [leave, Item::Label(middle), finish, Item::Label(end)]);
            body.items.insert(first, Item::Label(start));
            let handler = Handler {
                kind: HandlerKind::Finally,
                protected: Span { start, end: middle },
                handler: Span { start: middle, end },
            };
            let position = random.below(body.handlers.len() + 1);
            body.handlers.insert(position, handler);
            ("an added handler", format!("handler {position} protects items {first} to {last}"))
        }
    };
    module.set_body(method, &body).ok()?;
    Some(Mutant { method, kind, description })
}
