//! From the editable form to a header, code, handlers and debug information with offsets.

use std::ops::Range;

use weft_image::Put;
use weft_image::symbols::{SequencePoint, encode_sequence_points};

use super::assemble::Assembly;
use super::raw::{
    CATCH, FAT, FAT_CLAUSE_SIZE, FAT_HEADER_SIZE, FAULT, FILTER, FINALLY, INIT_LOCALS,
    MORE_SECTIONS, SECTION_FAT, SECTION_HANDLERS, SMALL_CLAUSE_SIZE, TINY, TINY_MAX_STACK,
};
use super::{Body, DebugInfo, HandlerKind, Locals, Op, Span, stack};
use crate::signature::convention;
use crate::{DocumentId, Error, LocalScopeId, MethodId, Module, Result, StandAloneSigId};

const TINY_MAX_SIZE: u32 = 63;
/// Slot 65,535 is not allowed.
const MAX_LOCALS: usize = 0xFFFE;

/// Bodies that need nothing more from the module than rows for their locals and their debug information.
#[derive(Default)]
pub(super) struct Batch {
    pub bodies: Vec<Encoded>,
    /// The bodies, aligned as in a file.
    pub code: Vec<u8>,
    pub blobs: Vec<u8>,
    /// Each scope's start and length.
    pub scopes: Vec<(LocalScopeId, u32, u32)>,
}

/// One body, as ranges in its [`Batch`].
pub(super) struct Encoded {
    pub method: MethodId,
    pub code: Range<usize>,
    pub locals: StandAloneSigId,
    /// The signature that replaces `locals`, if the body has gained some.
    pub new_locals: Option<Range<usize>>,
    pub debug: EncodedDebugInfo,
}

#[derive(Default)]
pub(super) struct EncodedDebugInfo {
    pub document: DocumentId,
    pub points: Range<usize>,
    pub scopes: Range<usize>,
    pub async_steps: Option<Range<usize>>,
    pub hoisted_scopes: Option<Range<usize>>,
}

/// Encodes bodies into a batch, and keeps its memory from one to the next.
pub(super) struct Encoder<'m> {
    module: &'m Module,
    assembly: Assembly,
    paths: stack::Paths,
    points: Vec<SequencePoint>,
    pub batch: Batch,
}

impl<'m> Encoder<'m> {
    pub fn new(module: &'m Module) -> Self {
        let (assembly, paths, points, batch) = Default::default();
        Self { module, assembly, paths, points, batch }
    }

    pub fn encode(&mut self, method: MethodId, body: &Body) -> Result<()> {
        self.append(method, body).map_err(|error| error.within(self.module.method_name(method)))
    }

    fn append(&mut self, method: MethodId, body: &Body) -> Result<()> {
        let (module, assembly) = (self.module, &mut self.assembly);
        assembly.lay_out(body)?;
        let size = assembly.size();
        let max_stack = u16::try_from(stack::max_depth(module, body, assembly, &mut self.paths)?)
            .map_err(|_| Error::limit("the stack would hold more than 65,535 values"))?
            .max(body.min_stack);
        let new_locals = (!body.locals.added.is_empty())
            .then(|| extend_locals(module, &body.locals, &mut self.batch.blobs))
            .transpose()?;

        let bytes = &mut self.batch.code;
        let is_tiny = size <= TINY_MAX_SIZE
            && max_stack <= TINY_MAX_STACK
            && body.handlers.is_empty()
            && body.locals.signature.is_null()
            && new_locals.is_none()
            // Only a fat header can ask for zeroed `localloc` memory.
            && !(body.init_locals && body.instructions().any(|instruction| instruction.op == Op::Localloc));
        let start = if is_tiny { bytes.len() } else { bytes.len().next_multiple_of(4) };
        if is_tiny {
            bytes.push((size as u8) << 2 | TINY);
        } else {
            let sections = if body.handlers.is_empty() { 0 } else { MORE_SECTIONS };
            let init_locals = if body.init_locals { INIT_LOCALS } else { 0 };
            bytes.pad_to(4);
            bytes.put_u16((FAT_HEADER_SIZE as u16 / 4) << 12 | FAT | sections | init_locals);
            bytes.put_u16(max_stack);
            bytes.put_u32(size);
            bytes.put_u32(body.locals.signature.token().0);
        }
        assembly.write_code(body, bytes)?;
        put_handlers(bytes, body, assembly)?;

        let (code, locals) = (start..bytes.len(), body.locals.signature);
        let debug = match module.symbols() {
            Some(_) => self.append_debug_info(&body.debug)?,
            None => EncodedDebugInfo::default(),
        };
        self.batch.bodies.push(Encoded { method, code, locals, new_locals, debug });
        Ok(())
    }

    fn append_debug_info(&mut self, debug: &DebugInfo) -> Result<EncodedDebugInfo> {
        let (assembly, Batch { blobs, scopes, .. }) = (&mut self.assembly, &mut self.batch);
        if self.module.is_optimised() {
            assembly.keep_line_at_start();
        }
        assembly.find_sequence_points(&mut self.points);
        let (start, first_scope) = (blobs.len(), scopes.len());
        let document = encode_sequence_points(&self.points, blobs);
        for scope in &debug.scopes {
            let (start, length) = extent(assembly, scope.span)?;
            scopes.push((scope.id, start, length));
        }
        let mut encoded = EncodedDebugInfo {
            document,
            points: start..blobs.len(),
            scopes: first_scope..scopes.len(),
            ..EncodedDebugInfo::default()
        };

        if let Some(steps) = &debug.async_steps {
            let start = blobs.len();
            blobs.extend(steps.try_map(|label| assembly.offset(label))?.encode());
            encoded.async_steps = Some(start..blobs.len());
        }
        if let Some(spans) = &debug.hoisted_scopes {
            let start = blobs.len();
            for span in spans {
                let (start, length) = span.map_or(Ok((0, 0)), |span| extent(assembly, span))?;
                blobs.put_u32(start);
                blobs.put_u32(length);
            }
            encoded.hoisted_scopes = Some(start..blobs.len());
        }
        Ok(encoded)
    }
}

/// The span's start and length.
#[inline]
fn extent(assembly: &Assembly, span: Span) -> Result<(u32, u32)> {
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

fn put_handlers(bytes: &mut Vec<u8>, body: &Body, assembly: &Assembly) -> Result<()> {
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
