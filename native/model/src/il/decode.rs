//! From a raw body and its PDB rows to the editable form.

use std::ops::Range;

use weft_image::Cursor;
use weft_image::symbols::{SequencePoint, Symbols, kind};

use super::{
    AsyncSteps, Body, DebugInfo, Decoded, Handler, Instruction, Item, Label, Locals, Op, Operand,
    RawBody, Scope, Span,
};
use crate::signature::convention;
use crate::{Error, MethodId, Module, Result, Token, rows};

/// What is known of each IL offset.
const STARTS_INSTRUCTION: u8 = 1;
const HAS_LABEL: u8 = 2;
const HAS_SOURCE: u8 = 4;

#[derive(Default)]
pub(super) struct Offsets(Vec<u8>);

impl Offsets {
    fn reset(&mut self, size: usize) {
        self.0.clear();
        self.0.resize(size, 0);
        self.0.push(STARTS_INSTRUCTION);
    }

    /// Whether an instruction starts there, as none does at the end.
    #[inline]
    pub fn is_instruction(&self, label: Label) -> bool {
        matches!(self.0.get(label.0 as usize..), Some(&[marks, _, ..]) if marks & STARTS_INSTRUCTION != 0)
    }

    #[inline]
    pub fn start(&mut self, offset: usize) {
        self.0[offset] = STARTS_INSTRUCTION;
    }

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
    fn mark(&mut self, offset: u32, mark: u8) -> Label {
        let mut offset = (offset as usize).min(self.0.len() - 1);
        while self.0[offset] & STARTS_INSTRUCTION == 0 {
            offset += 1;
        }
        self.0[offset] |= mark;
        Label(offset as u32)
    }

    fn nearest(&mut self, offset: u32) -> Label {
        self.mark(offset, HAS_LABEL)
    }

    fn span(&mut self, start: u32, length: u32) -> Span {
        Span { start: self.nearest(start), end: self.nearest(start.saturating_add(length)) }
    }
}

/// How much of the code becomes instructions.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Depth {
    Full,
    Skim,
}

/// Keeps its memory from one body to the next.
#[derive(Default)]
pub(super) struct Decoder {
    pub offsets: Offsets,
    pub instructions: Vec<(Range<u32>, Instruction)>,
    points: Vec<SequencePoint>,
}

impl Decoder {
    /// Replaces all that `body` holds.
    pub fn decode(
        &mut self,
        module: &Module,
        (method, raw): (MethodId, &RawBody<'_>),
        depth: Depth,
        body: &mut Body,
    ) -> Result<()> {
        body.clear();
        raw.add_handlers_to(&mut body.handlers)?;
        read_locals(module, raw.locals, &mut body.locals)?;
        (body.min_stack, body.label_count) = (raw.max_stack, raw.code.len() as u32 + 1);
        self.offsets.reset(raw.code.len());
        self.instructions.clear();
        if depth == Depth::Full {
            self.instructions.reserve(raw.code.len() / 2);
            for decoded in raw.instructions() {
                let decoded = decoded?;
                self.offsets.start(decoded.offset as usize);
                self.instructions.push((decoded.offset..decoded.end, body.adopt(&decoded)));
            }
        } else if !self.skim(raw, body) {
            return self.decode(module, (method, raw), Depth::Full, body);
        }
        assemble_items(module, (method, raw), body, self)
    }
}

impl Body {
    #[inline]
    pub(super) fn adopt(&mut self, decoded: &Decoded<'_>) -> Instruction {
        match decoded.instruction.op {
            Op::Switch => Instruction::new(
                Op::Switch,
                Operand::Switch(self.add_switch(decoded.targets().collect())),
            ),
            _ => decoded.instruction,
        }
    }
}

/// Puts the instructions among their labels and source positions. Code between them stays verbatim.
fn assemble_items(
    module: &Module,
    (method, raw): (MethodId, &RawBody<'_>),
    body: &mut Body,
    Decoder { offsets, instructions, points }: &mut Decoder,
) -> Result<()> {
    for (_, instruction) in instructions.iter() {
        body.targets(instruction).iter().try_for_each(|&target| offsets.exact(target))?;
    }
    body.handlers.iter().flat_map(Handler::labels).try_for_each(|label| offsets.exact(label))?;
    // Without locals or `localloc` the bit says nothing, and locals that are added later are verifiable only with it.
    body.init_locals = raw.init_locals
        || body.locals.signature_count == 0
            && instructions.iter().all(|(_, it)| it.op != Op::Localloc);

    points.clear();
    if let Some(symbols) = module.symbols() {
        symbols.read_sequence_points(method, points)?;
        points.iter().for_each(|point| _ = offsets.mark(point.offset, HAS_SOURCE));
        read_debug_info(symbols, method, offsets, &mut body.debug)?;
    }

    // The slack is for labels, and for what an enhancer adds.
    let per_instruction = if body.verbatim.is_empty() { 5 } else { 12 };
    body.items.reserve(instructions.len() * per_instruction / 4 + 2 * points.len() + 16);
    let (mut points, mut instructions) = (points.iter().peekable(), instructions.iter().peekable());
    let (size, mut offset) = (raw.code.len() as u32, 0);
    loop {
        if offsets.0[offset as usize] & HAS_LABEL != 0 {
            body.place(Label(offset));
        }
        if offset == size {
            return Ok(());
        }
        while let Some(point) = points.next_if(|point| point.offset <= offset) {
            body.items.push(Item::Source(point.span));
        }
        let (end, instruction) = match instructions.next_if(|(range, _)| range.start == offset) {
            Some((range, instruction)) => (range.end, *instruction),
            None => {
                let limit = instructions.peek().map_or(size, |(range, _)| range.start);
                let within = &offsets.0[offset as usize + 1..limit as usize];
                let length = within.iter().position(|&marks| marks > STARTS_INSTRUCTION);
                let end = length.map_or(limit, |length| offset + 1 + length as u32);
                (end, Instruction { op: Op::Nop, operand: Operand::Verbatim(offset, end) })
            }
        };
        body.items.push(Item::Instruction(instruction));
        offset = end;
    }
}

fn read_locals(module: &Module, token: Token, locals: &mut Locals) -> Result<()> {
    if token.is_null() {
        return Ok(());
    }
    let invalid = || Error::malformed(format!("{token} is not a signature of locals"));
    locals.signature = token.id().ok_or_else(invalid)?;
    let mut cursor = Cursor::new(
        module.signature_blob(token).strip_prefix(&[convention::LOCALS]).ok_or_else(invalid)?,
    );
    locals.signature_count = cursor.compressed()?.try_into().map_err(|_| invalid())?;
    Ok(())
}

fn read_debug_info(
    symbols: &Symbols,
    method: MethodId,
    offsets: &mut Offsets,
    debug: &mut DebugInfo,
) -> Result<()> {
    let scopes = symbols.metadata.rows_about::<rows::LocalScope>(method);
    debug
        .scopes
        .extend(scopes.map(|(id, row)| Scope { id, span: offsets.span(row.start, row.length) }));
    debug.async_steps = symbols
        .custom(method, kind::ASYNC_STEPS)
        .map(|(_, blob)| AsyncSteps::decode(blob)?.try_map(|offset| Ok(offsets.nearest(offset))))
        .transpose()?;
    debug.hoisted_scopes = symbols.custom(method, kind::HOISTED_SCOPES).map(|(_, blob)| {
        let pairs = blob.as_chunks().0.iter().map(|&pair| u64::from_le_bytes(pair));
        // Two zeros hold the place of a field that is no user's local.
        pairs
            .map(|pair| (pair != 0).then(|| offsets.span(pair as u32, (pair >> 32) as u32)))
            .collect()
    });
    Ok(())
}
