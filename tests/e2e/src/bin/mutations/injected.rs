//! Changes one thing in a body that an enhancer has edited, mostly in or near what it added.

use weft_image::Put;
use weft_model::il::{Decoded, Handler, HandlerKind, Label, Op, Operand, OperandKind, RawBody};
use weft_model::signature::TypeSig;
use weft_model::{MethodId, Module};

use crate::mutate::{self, Mutant, Random};
use crate::restructure;

/// In a fat header.
const MAX_STACK_OFFSET: usize = 2;
const LOCALS_OFFSET: usize = 8;
const FAT_HANDLERS: u32 = 0x41;

pub fn mutate(
    input: &Module,
    edited: &mut Module,
    method: MethodId,
    random: &mut Random,
) -> Option<Mutant> {
    let sound = edited.raw_body(method).ok()??.bytes.to_vec();
    let (old, body) = (input.raw_body(method).ok()??, RawBody::read(&sound).ok()?);
    let code: Vec<Decoded<'_>> = body.instructions().flatten().collect();
    let is_injected = find_injected(&old, &code);
    let is_at_seam = |at: usize| {
        let around = &is_injected[at.saturating_sub(1)..code.len().min(at + 2)];
        around.contains(&true) && around.contains(&false)
    };
    let places = |is_chosen: &dyn Fn(usize) -> bool| {
        (0..code.len()).filter(|&at| is_chosen(at)).collect::<Vec<_>>()
    };

    (0..20).find_map(|_| {
        let mut bytes = sound.clone();
        let mut change = |places: Vec<usize>, random: &mut Random| {
            let choice = (random.pick(&places)?, random.below(mutate::CHANGES_OF_CODE));
            Some(mutate::change(edited, &body, &mut bytes, choice, random)?.1)
        };
        let (kind, description) = match random.below(13) {
            0 | 1 => ("injected code", change(places(&|at| is_injected[at]), random)?),
            2 | 3 => ("a seam", change(places(&is_at_seam), random)?),
            4 => ("the original code", change(places(&|at| !is_injected[at]), random)?),
            5 => ("a branch", redirect(&body, &code, &mut bytes, random)?),
            6 | 7 => ("a region", change_region(&body, &code, &mut bytes, random)?),
            8 => ("the locals", change_local(edited, &body, &mut bytes, random)?),
            9..=11 => {
                let targets = places(&|at| is_injected[at] || is_at_seam(at));
                return restructure::mutate(edited, method, &targets, random);
            }
            _ => {
                let smaller = random.below(usize::from(body.max_stack).max(1)) as u16;
                let header = bytes.get_mut(MAX_STACK_OFFSET..).filter(|_| body.is_fat())?;
                header[..2].copy_from_slice(&smaller.to_le_bytes());
                ("the size of the stack", format!("maxstack {smaller}"))
            }
        };
        if bytes == sound {
            return None;
        }
        edited.set_raw_body(method, &bytes);
        Some(Mutant { method, kind, description })
    })
}

/// By instruction. It takes the first that is like each old one, which is near enough to aim by.
fn find_injected(old: &RawBody<'_>, code: &[Decoded<'_>]) -> Vec<bool> {
    let old = old.instructions().flatten().map(|it| it.instruction);
    let mut old = old.filter(|it| it.op != Op::Ret).peekable();
    let is_injected = |new: &Decoded<'_>| {
        let is_branch = matches!(new.instruction.operand, Operand::Label(_));
        old.next_if(|it| *it == new.instruction || is_branch && it.op == new.instruction.op)
            .is_none()
    };
    code.iter().map(is_injected).collect()
}

/// Sends a branch to the start of any instruction, and so into and out of the original code.
fn redirect(
    body: &RawBody<'_>,
    code: &[Decoded<'_>],
    bytes: &mut [u8],
    random: &mut Random,
) -> Option<String> {
    let is_branch = |it: &Decoded<'_>| matches!(it.instruction.operand, Operand::Label(_));
    let branch = random.pick(&code.iter().copied().filter(is_branch).collect::<Vec<_>>())?;
    let target = random.pick(code)?.offset;
    let distance = target as i32 - branch.end as i32;
    let before = &mut bytes[..body.header_size + branch.end as usize];
    match branch.written.operand() {
        OperandKind::ShortTarget => *before.last_mut()? = i8::try_from(distance).ok()? as u8,
        _ => *before.last_chunk_mut()? = distance.to_le_bytes(),
    }
    Some(format!("IL_{:04x} branches to IL_{target:04x}", branch.offset))
}

fn change_region(
    body: &RawBody<'_>,
    code: &[Decoded<'_>],
    bytes: &mut Vec<u8>,
    random: &mut Random,
) -> Option<String> {
    let mut handlers = body.handlers().ok().filter(|it| !it.is_empty())?;
    let (at, other) = (random.below(handlers.len()), random.below(handlers.len()));
    let label = Label(random.pick(code)?.offset);
    match random.below(8) {
        0 => handlers[at].protected.start = label,
        1 => handlers[at].protected.end = label,
        2 => handlers[at].handler.start = label,
        3 => handlers[at].handler.end = label,
        4 => {
            handlers[at].kind = random.pick(&[
                HandlerKind::Fault,
                HandlerKind::Filter(label),
                handlers[other].kind,
            ])?
        }
        5 => handlers.swap(at, other),
        6 if handlers.len() > 1 => drop(handlers.remove(at)),
        _ => handlers.push(handlers[at]),
    }
    if body.handlers().ok()? == handlers {
        return None;
    }
    bytes.truncate(body.header_size + body.code.len());
    bytes.pad_to(4);
    bytes.put_u32((4 + 24 * handlers.len() as u32) << 8 | FAT_HANDLERS);
    handlers.iter().flat_map(clause).for_each(|it| bytes.put_u32(it));
    Some(format!("handlers {handlers:?}"))
}

fn clause(&Handler { kind, protected, handler }: &Handler) -> [u32; 6] {
    let (flags, extra) = match kind {
        HandlerKind::Catch(token) => (0, token.0),
        HandlerKind::Filter(start) => (1, start.0),
        HandlerKind::Finally => (2, 0),
        HandlerKind::Fault => (4, 0),
    };
    let [protected, handler] =
        [protected, handler].map(|it| (it.start.0, it.end.0.wrapping_sub(it.start.0)));
    [flags, protected.0, protected.1, handler.0, handler.1, extra]
}

fn change_local(
    module: &mut Module,
    body: &RawBody<'_>,
    bytes: &mut [u8],
    random: &mut Random,
) -> Option<String> {
    let mut locals = TypeSig::decode_locals(module.signature_blob(body.locals)).ok()?;
    let at = random.pick(&Vec::from_iter(0..locals.len()))?;
    match random.below(5) {
        0 => locals[at] = TypeSig::INT32,
        1 => locals[at] = TypeSig::OBJECT,
        2 => locals[at] = locals[at].clone().by_ref(),
        3 => locals[at] = locals[random.below(locals.len())].clone(),
        _ => drop(locals.remove(at)),
    }
    let token = module.stand_alone_sig(&TypeSig::encode_as_locals(&locals)).token();
    bytes[LOCALS_OFFSET..][..4].copy_from_slice(&token.0.to_le_bytes());
    Some(format!("local {at} is {:?}", locals.get(at)))
}
