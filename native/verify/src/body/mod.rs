//! Checks one method body.

mod outline;
mod regions;

use outline::{Located, Outline, Slots};
use weft_model::il::{HandlerKind, Op};
use weft_model::signature::TypeSig;
use weft_model::{Error, MethodId, Module, flags};

use crate::finding::Problem;
use crate::{Finding, codes};

#[derive(Default)]
pub(crate) struct Buffers<'a>(Outline<'a>);

pub(crate) fn check<'a>(
    module: &'a Module,
    method: MethodId,
    buffers: &mut Buffers<'a>,
) -> Option<Finding> {
    let (offset, problem) = check_depth(module, method, &mut buffers.0).err()?;
    let location = module.location(method, offset.unwrap_or(0));
    Some(Finding { offset, location, ..Finding::new(module, method.token(), problem) })
}

fn check_depth<'a>(
    module: &'a Module,
    method: MethodId,
    outline: &mut Outline<'a>,
) -> Result<(), Located> {
    let malformed = |error: Error| (None, Problem::new(codes::MALFORMED_BODY, error.to_string()));
    let Some(body) = module.raw_body(method).map_err(malformed)? else { return Ok(()) };
    let shape = module.call_shape(method.token()).map_err(malformed)?;
    let locals =
        TypeSig::decode_locals(module.signature_blob(body.locals)).map_or(0, |locals| locals.len());
    outline.clear();
    outline.read(
        module,
        &body,
        Slots { arguments: shape.params as usize + usize::from(shape.has_implicit_this), locals },
    )?;
    let is_async = module.get(method).impl_flags & flags::method_impl::ASYNC != 0;

    let mut depths = vec![None; outline.instructions.len()];
    let mut pending = vec![(0, 0)];
    for handler in &outline.handlers {
        let depth = matches!(handler.kind, HandlerKind::Catch(_) | HandlerKind::Filter(_)).into();
        pending.extend(outline.index_of(handler.handler.start).map(|index| (index, depth)));
        if let HandlerKind::Filter(start) = handler.kind {
            pending.extend(outline.index_of(start).map(|index| (index, 1)));
        }
    }
    while let Some((index, depth)) = pending.pop() {
        let decoded = &outline.instructions[index];
        let refuse = |code, text: &str| Err((Some(decoded.offset), Problem::new(code, text)));
        match depths[index].replace(depth) {
            Some(known) if known == depth => continue,
            Some(_) => {
                return refuse(codes::STACKS_DIFFER, "paths meet with stacks of different depths");
            }
            None => {}
        }
        let op = decoded.instruction.op;
        let (mut pops, pushes) = module.stack_effect(decoded.instruction).map_err(malformed)?;
        if op == Op::Ret {
            pops = if is_async { depth.min(1) } else { shape.has_result.into() };
        }
        if depth < pops {
            return refuse(codes::STACK_UNDERFLOW, "the stack has too few values");
        }
        if op == Op::Ret && depth > pops || outline.regions.starts_try(index) && depth > 0 {
            return refuse(codes::STACK_NOT_EMPTY, "values are left on the stack");
        }
        let depth = if op == Op::Leave { 0 } else { depth - pops + pushes };
        if depth > body.max_stack.into() {
            return refuse(codes::STACK_OVERFLOW, "the stack outgrows .maxstack");
        }
        pending
            .extend(decoded.targets().filter_map(|label| Some((outline.index_of(label)?, depth))));
        pending.extend(op.flow().falls_through().then_some((index + 1, depth)));
    }
    Ok(())
}
