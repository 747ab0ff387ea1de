//! From a raw body and its PDB rows to the editable form.

use weft_image::Cursor;
use weft_image::symbols::{SequencePoint, Symbols, kind};

use super::{
    AsyncSteps, Body, DebugInfo, Handler, Item, Label, Locals, Op, Operand, RawBody, Scope, Span,
};
use crate::signature::convention;
use crate::{Error, MethodId, Module, Result, Token, rows};

/// What is known of each IL offset.
const STARTS_INSTRUCTION: u8 = 1;
const HAS_LABEL: u8 = 2;

struct Offsets(Vec<u8>);

impl Offsets {
    /// A target or a handler must lie exactly on an instruction.
    fn exact(&mut self, label: Label) -> Result<()> {
        match self.0.get_mut(label.0 as usize).filter(|marks| **marks & STARTS_INSTRUCTION != 0) {
            Some(marks) => *marks |= HAS_LABEL,
            None => {
                return Err(Error::malformed(format!(
                    "IL_{:04x} is not the start of an instruction",
                    label.0
                )));
            }
        }
        Ok(())
    }

    /// Debug information that is a little off moves to the next instruction, rather than failing a build.
    fn nearest(&mut self, offset: u32) -> Label {
        let mut offset = (offset as usize).min(self.0.len() - 1);
        while self.0[offset] & STARTS_INSTRUCTION == 0 {
            offset += 1;
        }
        self.0[offset] |= HAS_LABEL;
        Label(offset as u32)
    }

    fn span(&mut self, start: u32, length: u32) -> Span {
        Span { start: self.nearest(start), end: self.nearest(start.saturating_add(length)) }
    }
}

pub(super) fn decode(module: &Module, method: MethodId, raw: &RawBody<'_>) -> Result<Body> {
    let size = raw.code.len();
    let mut body = Body {
        handlers: raw.handlers()?,
        locals: read_locals(module, raw.locals)?,
        min_stack: raw.max_stack,
        label_count: size as u32 + 1,
        ..Body::default()
    };

    let mut offsets = Offsets(vec![0; size + 1]);
    offsets.0[size] = STARTS_INSTRUCTION;
    let mut instructions = Vec::with_capacity(size / 2);
    for decoded in raw.instructions() {
        let mut decoded = decoded?;
        offsets.0[decoded.offset as usize] = STARTS_INSTRUCTION;
        if decoded.instruction.op == Op::Switch {
            decoded.instruction.operand =
                Operand::Switch(body.add_switch(decoded.targets().collect()));
        }
        instructions.push((decoded.offset, decoded.instruction));
    }
    for (_, instruction) in &instructions {
        body.targets(instruction).iter().try_for_each(|&target| offsets.exact(target))?;
    }
    body.handlers.iter().flat_map(Handler::labels).try_for_each(|label| offsets.exact(label))?;
    // Without locals or `localloc` the bit says nothing, and locals that are added later are verifiable only with it.
    body.init_locals = raw.init_locals
        || body.locals.signature_count == 0
            && instructions.iter().all(|(_, it)| it.op != Op::Localloc);

    let mut points: Vec<SequencePoint> = Vec::new();
    if let Some(symbols) = module.symbols() {
        points = symbols.sequence_points(method)?;
        body.debug = read_debug_info(symbols, method, &mut offsets)?;
    }

    // The slack is for what an enhancer adds.
    body.items.reserve(instructions.len() + instructions.len() / 4 + points.len() + 16);
    let mut points = points.into_iter().peekable();
    for (offset, instruction) in instructions {
        if offsets.0[offset as usize] & HAS_LABEL != 0 {
            body.place(Label(offset));
        }
        while let Some(point) = points.next_if(|point| point.offset <= offset) {
            body.items.push(Item::Source(point.span));
        }
        body.items.push(Item::Instruction(instruction));
    }
    if offsets.0[size] & HAS_LABEL != 0 {
        body.place(Label(size as u32));
    }
    Ok(body)
}

fn read_locals(module: &Module, token: Token) -> Result<Locals> {
    if token.is_null() {
        return Ok(Locals::default());
    }
    let invalid = || Error::malformed(format!("{token} is not a signature of locals"));
    let signature = token.id().ok_or_else(invalid)?;
    let mut cursor = Cursor::new(
        module.signature_blob(token).strip_prefix(&[convention::LOCALS]).ok_or_else(invalid)?,
    );
    let signature_count = cursor.compressed()?.try_into().map_err(|_| invalid())?;
    Ok(Locals { signature, signature_count, added: Vec::new() })
}

fn read_debug_info(
    symbols: &Symbols,
    method: MethodId,
    offsets: &mut Offsets,
) -> Result<DebugInfo> {
    let scopes = symbols.metadata.rows_about::<rows::LocalScope>(method);
    let scopes =
        scopes.map(|(id, row)| Scope { id, span: offsets.span(row.start, row.length) }).collect();
    let async_steps = symbols
        .custom(method, kind::ASYNC_STEPS)
        .map(|(_, blob)| AsyncSteps::decode(blob)?.try_map(|offset| Ok(offsets.nearest(offset))))
        .transpose()?;
    let hoisted_scopes = symbols.custom(method, kind::HOISTED_SCOPES).map(|(_, blob)| {
        let pairs = blob.as_chunks().0.iter().map(|&pair| u64::from_le_bytes(pair));
        // Two zeros hold the place of a field that is no user's local.
        pairs
            .map(|pair| (pair != 0).then(|| offsets.span(pair as u32, (pair >> 32) as u32)))
            .collect()
    });
    Ok(DebugInfo { scopes, async_steps, hoisted_scopes })
}
