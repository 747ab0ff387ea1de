//! From the editable form to a header, code, handlers and debug information with offsets.

use std::ops::Range;

use weft_image::Put;
use weft_image::symbols::SequencePoint;

use super::assemble::Assembly;
use super::raw::{
    CATCH, FAT, FAT_CLAUSE_SIZE, FAT_HEADER_SIZE, FAULT, FILTER, FINALLY, INIT_LOCALS,
    MORE_SECTIONS, SECTION_FAT, SECTION_HANDLERS, SMALL_CLAUSE_SIZE, TINY, TINY_MAX_STACK,
};
use super::{Body, HandlerKind, Locals, Op, Span, stack};
use crate::signature::convention;
use crate::{Error, LocalScopeId, Module, Result, StandAloneSigId};

const TINY_MAX_SIZE: u32 = 63;
/// Slot 65,535 is not allowed.
const MAX_LOCALS: usize = 0xFFFE;

/// A body that needs nothing more from the module than rows for its locals and its debug information.
pub(super) struct Encoded {
    /// In the buffer that [`encode`] was given.
    pub bytes: Range<usize>,
    pub locals: StandAloneSigId,
    /// The signature that replaces `locals`, if the body has gained some. It is in that buffer too.
    pub new_locals: Option<Range<usize>>,
    pub points: Vec<SequencePoint>,
    /// Each scope's start and length.
    pub scopes: Vec<(LocalScopeId, u32, u32)>,
    pub async_steps: Option<Vec<u8>>,
    pub hoisted_scopes: Option<Vec<u8>>,
}

pub(super) fn encode(module: &Module, body: &Body, bytes: &mut Vec<u8>) -> Result<Encoded> {
    let mut assembly = Assembly::new(body)?;
    if module.symbols().is_some() && module.is_optimised() {
        assembly.keep_line_at_start();
    }
    let size = assembly.size();
    let max_stack = u16::try_from(stack::max_depth(module, body, &assembly)?)
        .map_err(|_| Error::limit("the stack would hold more than 65,535 values"))?
        .max(body.min_stack);
    let new_locals = (!body.locals.added.is_empty())
        .then(|| extend_locals(module, &body.locals, bytes))
        .transpose()?;

    // The handlers are aligned from the start of the body.
    bytes.pad_to(4);
    let start = bytes.len();
    let is_tiny = size <= TINY_MAX_SIZE
        && max_stack <= TINY_MAX_STACK
        && body.handlers.is_empty()
        && body.locals.signature.is_null()
        && new_locals.is_none()
        // Only a fat header can ask for zeroed `localloc` memory.
        && !(body.init_locals && body.instructions().any(|instruction| instruction.op == Op::Localloc));
    if is_tiny {
        bytes.push((size as u8) << 2 | TINY);
    } else {
        let sections = if body.handlers.is_empty() { 0 } else { MORE_SECTIONS };
        let init_locals = if body.init_locals { INIT_LOCALS } else { 0 };
        bytes.put_u16((FAT_HEADER_SIZE as u16 / 4) << 12 | FAT | sections | init_locals);
        bytes.put_u16(max_stack);
        bytes.put_u32(size);
        bytes.put_u32(body.locals.signature.token().0);
    }
    assembly.write_code(bytes)?;
    put_handlers(bytes, body, &assembly)?;

    let debug = &body.debug;
    let mut scopes = Vec::with_capacity(debug.scopes.len());
    for scope in &debug.scopes {
        let (start, length) = extent(&assembly, scope.span)?;
        scopes.push((scope.id, start, length));
    }
    let async_steps =
        debug.async_steps.as_ref().map(|steps| steps.try_map(|label| assembly.offset(label)));
    let hoisted_scopes = debug.hoisted_scopes.as_ref().map(|spans| {
        let mut blob = Vec::with_capacity(spans.len() * 8);
        for span in spans {
            let (start, length) = span.map_or(Ok((0, 0)), |span| extent(&assembly, span))?;
            blob.put_u32(start);
            blob.put_u32(length);
        }
        Ok::<_, Error>(blob)
    });
    Ok(Encoded {
        bytes: start..bytes.len(),
        locals: body.locals.signature,
        new_locals,
        points: assembly.sequence_points(),
        scopes,
        async_steps: async_steps.transpose()?.map(|steps| steps.encode()),
        hoisted_scopes: hoisted_scopes.transpose()?,
    })
}

/// The span's start and length.
fn extent(assembly: &Assembly<'_>, span: Span) -> Result<(u32, u32)> {
    let start = assembly.offset(span.start)?;
    let length = assembly.offset(span.end)?.checked_sub(start);
    Ok((
        start,
        length.ok_or_else(|| Error::invalid_edit("a handler or a scope ends before it starts"))?,
    ))
}

fn extend_locals(module: &Module, locals: &Locals, blob: &mut Vec<u8>) -> Result<Range<usize>> {
    let count = usize::from(locals.signature_count) + locals.added.len();
    if count > MAX_LOCALS {
        return Err(Error::limit(format!(
            "the method would have {count} locals, and the format allows {MAX_LOCALS}"
        )));
    }
    let mut original = weft_image::Cursor::new(module.signature_blob(locals.signature.token()));
    if !original.is_empty() {
        original.u8()?;
        original.compressed()?;
    }
    let start = blob.len();
    blob.push(convention::LOCALS);
    blob.put_compressed(count as u32);
    blob.extend_from_slice(original.rest());
    locals.added.iter().for_each(|local| local.encode_into(blob));
    Ok(start..blob.len())
}

fn put_handlers(bytes: &mut Vec<u8>, body: &Body, assembly: &Assembly<'_>) -> Result<()> {
    if body.handlers.is_empty() {
        return Ok(());
    }
    let section_size = |clause_size: usize| 4 + body.handlers.len() * clause_size;
    let mut is_small = section_size(SMALL_CLAUSE_SIZE) <= usize::from(u8::MAX);
    for span in body.handlers.iter().flat_map(|handler| [handler.protected, handler.handler]) {
        let (start, length) = extent(assembly, span)?;
        is_small &= start <= u16::MAX.into() && length <= u8::MAX.into();
    }
    let (kind, size) = match is_small {
        true => (SECTION_HANDLERS, section_size(SMALL_CLAUSE_SIZE)),
        false => (SECTION_HANDLERS | SECTION_FAT, section_size(FAT_CLAUSE_SIZE)),
    };
    if size >> 24 != 0 {
        return Err(Error::limit(
            "the method would have more exception handlers than the format allows",
        ));
    }
    bytes.pad_to(4);
    bytes.put_u32((size as u32) << 8 | u32::from(kind));

    for handler in &body.handlers {
        let (flags, extra) = match handler.kind {
            HandlerKind::Catch(token) => (CATCH, token.0),
            HandlerKind::Filter(start) => (FILTER, assembly.offset(start)?),
            HandlerKind::Finally => (FINALLY, 0),
            HandlerKind::Fault => (FAULT, 0),
        };
        if is_small {
            bytes.put_u16(flags as u16)
        } else {
            bytes.put_u32(flags)
        }
        for span in [handler.protected, handler.handler] {
            let (start, length) = extent(assembly, span)?;
            if is_small {
                bytes.put_u16(start as u16);
                bytes.push(length as u8);
            } else {
                bytes.put_u32(start);
                bytes.put_u32(length);
            }
        }
        bytes.put_u32(extra);
    }
    Ok(())
}
