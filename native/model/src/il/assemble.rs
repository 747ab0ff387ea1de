//! Lays out instructions: picks their shortest forms, and turns labels into offsets.

use weft_image::Put;
use weft_image::symbols::SequencePoint;

use super::raw::USER_STRING_TAG;
use super::{Body, Instruction, Item, Label, Op, Operand, OperandKind, SourceSpan};
use crate::{Error, Result};

/// Widening one branch can push the next out of range. After this many rounds all are widened, so
/// that a contrived chain costs no more than a plain body.
const WIDENING_ROUNDS: usize = 8;

/// A place in the code, before the widths of branches are known.
#[derive(Clone, Copy)]
struct Position {
    /// The bytes before it that are no branch.
    fixed_bytes: u32,
    /// The branches before it.
    jumps: u32,
}

const SHORT_JUMP: u32 = 2;
/// Also that of a `switch` without its targets.
const LONG_JUMP: u32 = 5;

struct Jump {
    at: Position,
    instruction: Instruction,
    size: u32,
}

/// Keeps its memory from one body to the next.
#[derive(Default)]
pub(super) struct Assembly {
    fixed: Vec<u8>,
    jumps: Vec<Jump>,
    /// The size of the first `n` jumps, for each `n`.
    jump_bytes: Vec<u32>,
    /// By label: one more than its index in `places`, or zero. Most numbers are offsets that no label has.
    labels: Vec<u32>,
    /// Each label's position, and its index among the body's items.
    places: Vec<(Position, u32)>,
    sources: Vec<(Position, SourceSpan)>,
    second_instruction: Option<Position>,
}

impl Assembly {
    pub fn lay_out(&mut self, body: &Body) -> Result<()> {
        self.fixed.clear();
        self.fixed.reserve(body.items.len() * 4 + body.verbatim.len());
        self.jumps.clear();
        self.labels.clear();
        self.labels.resize(body.label_count as usize, 0);
        self.places.clear();
        self.sources.clear();
        self.second_instruction = None;

        let mut verbatim_shift = None;
        for (index, item) in (0..).zip(&body.items) {
            let at =
                Position { fixed_bytes: self.fixed.len() as u32, jumps: self.jumps.len() as u32 };
            if self.second_instruction.is_none() && at.fixed_bytes + at.jumps > 0 {
                self.second_instruction = Some(at);
            }
            match *item {
                Item::Instruction(instruction) => match instruction.operand {
                    Operand::Label(_) if instruction.op.operand() == OperandKind::Target => {
                        self.jumps.push(Jump { at, instruction, size: SHORT_JUMP });
                    }
                    Operand::Switch(_) if instruction.op == Op::Switch => {
                        let size = LONG_JUMP + 4 * body.targets(&instruction).len() as u32;
                        self.jumps.push(Jump { at, instruction, size });
                    }
                    Operand::Verbatim(start, end) => {
                        let shift = (at.fixed_bytes.wrapping_sub(start), at.jumps);
                        if body.has_verbatim_branches
                            && *verbatim_shift.get_or_insert(shift) != shift
                        {
                            return Err(Error::invalid_edit(
                                "code was put into a body that was opened only to be enclosed",
                            ));
                        }
                        let code = body.verbatim.get(start as usize..end as usize);
                        self.fixed.extend_from_slice(code.unwrap_or_default());
                    }
                    _ => put_instruction(&mut self.fixed, instruction)?,
                },
                Item::Label(label) => match self.labels.get_mut(label.0 as usize) {
                    Some(number @ 0) => {
                        self.places.push((at, index));
                        *number = self.places.len() as u32;
                    }
                    _ => {
                        return Err(Error::invalid_edit(format!(
                            "{label:?} is placed twice, or is another body's"
                        )));
                    }
                },
                Item::Source(span) => self.sources.push((at, span)),
            }
        }
        // Hidden points alone say nothing, so a method without source stays without points.
        if self.sources.iter().all(|(_, span)| span.document.is_null()) {
            self.sources.clear();
        }
        self.widen()
    }

    /// Optimised code reports many exceptions, such as an index out of range, at offset zero. So that their
    /// stack traces keep a line, the first instruction of an injected prologue takes the method's first position.
    pub fn keep_line_at_start(&mut self) {
        let is_injected = |span: &SourceSpan| span.document.is_null();
        let Some(own) = self.sources.iter().position(|(_, span)| !is_injected(span)) else {
            return;
        };
        let (own_start, own_span) = self.sources[own];
        if own == 0 || own_span.is_hidden() || self.offset_of(own_start) == 0 {
            return;
        }
        let (start, hidden) = self.sources[0];
        if let Some(second) = self.second_instruction.filter(|_| self.offset_of(start) == 0) {
            self.sources.splice(..own, [(start, own_span), (second, hidden)]);
        }
    }

    fn widen(&mut self) -> Result<()> {
        for round in 0.. {
            self.jump_bytes.clear();
            self.jump_bytes.push(0);
            self.jump_bytes.extend(self.jumps.iter().scan(0, |total, jump| {
                *total += jump.size;
                Some(*total)
            }));
            let mut is_settled = true;
            for index in 0..self.jumps.len() {
                let jump = &self.jumps[index];
                if let (Operand::Label(target), SHORT_JUMP) = (jump.instruction.operand, jump.size)
                    && (round >= WIDENING_ROUNDS
                        || i8::try_from(self.distance(jump, target)?).is_err())
                {
                    (self.jumps[index].size, is_settled) = (LONG_JUMP, false);
                }
            }
            if is_settled {
                break;
            }
        }
        Ok(())
    }

    #[inline]
    fn offset_of(&self, position: Position) -> u32 {
        position.fixed_bytes + self.jump_bytes[position.jumps as usize]
    }

    pub fn placed_labels(&self) -> usize {
        self.places.len()
    }

    /// A label's number among the placed ones, and its index among the body's items.
    #[inline]
    pub fn place_of(&self, label: Label) -> Option<(usize, u32)> {
        let number = self.labels.get(label.0 as usize)?.checked_sub(1)? as usize;
        Some((number, self.places[number].1))
    }

    #[inline]
    pub fn offset(&self, label: Label) -> Result<u32> {
        self.place_of(label)
            .map(|(number, _)| self.offset_of(self.places[number].0))
            .ok_or_else(|| Error::invalid_edit(format!("{label:?} is used but not placed")))
    }

    #[inline]
    fn distance(&self, jump: &Jump, target: Label) -> Result<i32> {
        Ok(self.offset(target)?.wrapping_sub(self.offset_of(jump.at) + jump.size) as i32)
    }

    pub fn size(&self) -> u32 {
        self.offset_of(Position {
            fixed_bytes: self.fixed.len() as u32,
            jumps: self.jumps.len() as u32,
        })
    }

    pub fn write_code(&self, body: &Body, out: &mut Vec<u8>) -> Result<()> {
        let mut copied = 0;
        for jump in &self.jumps {
            out.extend_from_slice(&self.fixed[copied..jump.at.fixed_bytes as usize]);
            copied = jump.at.fixed_bytes as usize;
            let (op, targets) = (jump.instruction.op, body.targets(&jump.instruction));
            let is_short = jump.size == SHORT_JUMP;
            put_op(out, op.short().filter(|_| is_short).unwrap_or(op));
            if op == Op::Switch {
                out.put_u32(targets.len() as u32);
            }
            for &target in targets {
                let distance = self.distance(jump, target)?;
                if is_short { out.push(distance as u8) } else { out.put_u32(distance as u32) }
            }
        }
        out.extend_from_slice(&self.fixed[copied..]);
        Ok(())
    }

    /// One point for each offset at most, and none after the last instruction.
    pub fn find_sequence_points(&self, points: &mut Vec<SequencePoint>) {
        points.clear();
        for &(position, span) in &self.sources {
            let offset = self.offset_of(position);
            points.pop_if(|last| last.offset == offset);
            if offset < self.size() {
                points.push(SequencePoint { offset, span });
            }
        }
    }
}

#[inline]
fn put_op(out: &mut Vec<u8>, op: Op) {
    match op.encoding().to_be_bytes() {
        [0, only] => out.push(only),
        both => out.extend_from_slice(&both),
    }
}

#[inline]
fn put_instruction(out: &mut Vec<u8>, Instruction { op, operand }: Instruction) -> Result<()> {
    use OperandKind as Kind;

    let (number, fits_byte) = match operand {
        Operand::Variable(number) => (Some(number.into()), u8::try_from(number).is_ok()),
        Operand::Int(value) => (Some(value), i8::try_from(value).is_ok()),
        _ => (None, false),
    };
    let implying = number.and_then(|number| op.implying(number));
    let form = implying.or(op.short().filter(|_| fits_byte)).unwrap_or(op);
    put_op(out, form);
    match (form.operand(), operand) {
        _ if implying.is_some() => {}
        (Kind::None, Operand::None) => {}
        (
            Kind::Type | Kind::Field | Kind::Method | Kind::Signature | Kind::Member,
            Operand::Token(token),
        ) => out.put_u32(token.0),
        (Kind::ShortVariable, Operand::Variable(number)) => out.push(number as u8),
        (Kind::Variable, Operand::Variable(number)) => out.put_u16(number),
        (Kind::ShortInt, Operand::Int(value)) | (Kind::Byte, Operand::Int(value @ 0..=255)) => {
            out.push(value as u8)
        }
        (Kind::Int, Operand::Int(value)) => out.put_u32(value as u32),
        (Kind::Long, Operand::Long(value)) => out.put_u64(value as u64),
        (Kind::Single, Operand::Single(bits)) => out.put_u32(bits),
        (Kind::Double, Operand::Double(bits)) => out.put_u64(bits),
        (Kind::String, Operand::String(literal)) => out.put_u32(USER_STRING_TAG | literal.0),
        _ => {
            return Err(Error::invalid_edit(format!(
                "{} cannot take the operand {operand:?}",
                op.mnemonic()
            )));
        }
    }
    Ok(())
}
