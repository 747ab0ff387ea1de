//! A quicker way to an editable body, for edits that leave the original code as it is.
//!
//! Only branches and the ways out become instructions. What lies between stays bytes, in an [`Operand::Verbatim`].

use super::decode::{Offsets, assemble_items};
use super::opcode::ESCAPE;
use super::{Body, Flow, Op, OperandKind, RawBody};
use crate::{MethodId, Module, Result};

/// By encoding, the size of each instruction that can stay verbatim; else zero.
static SIZES: [[u8; 256]; 2] = {
    let (mut sizes, mut index) = ([[0; 256]; 2], 0);
    while index < Op::ALL.len() {
        let op = Op::ALL[index];
        let [first, last] = op.encoding().to_be_bytes();
        let is_plain = !matches!(op.flow(), Flow::Branch | Flow::Fork)
            && !matches!(op, Op::Ret | Op::Localloc | Op::Tail | Op::Jmp);
        if is_plain {
            sizes[(first == ESCAPE) as usize][last as usize] =
                1 + (first == ESCAPE) as u8 + op.operand().size();
        }
        index += 1;
    }
    sizes
};

/// `None` for a body that needs decoding in full: one with a tail call, or with a fault to report.
pub(super) fn skim(module: &Module, method: MethodId, raw: &RawBody<'_>) -> Result<Option<Body>> {
    let (code, mut body) = (raw.code, Body::of(module, raw)?);
    let (mut offsets, mut instructions) =
        (Offsets::new(code.len()), Vec::with_capacity(code.len() / 8 + 2));
    let mut at = 0;
    while let Some(&first) = code.get(at) {
        offsets.start(at);
        let size = match (first, code.get(at + 1)) {
            (ESCAPE, Some(&last)) => SIZES[1][usize::from(last)],
            _ => SIZES[0][usize::from(first)],
        };
        at += usize::from(size);
        if size == 0 {
            match raw.instructions_from(at).next() {
                Some(Ok(decoded)) if !matches!(decoded.written, Op::Tail | Op::Jmp) => {
                    instructions.push((decoded.offset..decoded.end, body.adopt(&decoded)));
                    at = decoded.end as usize;
                }
                _ => return Ok(None),
            }
        }
    }
    if at != code.len() {
        return Ok(None);
    }
    body.verbatim = code.to_vec();
    assemble_items(module, (method, raw), &mut body, offsets, &instructions)?;
    Ok(Some(body))
}

impl OperandKind {
    /// For `switch`, without its targets.
    pub const fn size(self) -> u8 {
        match self {
            Self::None => 0,
            Self::Byte | Self::ShortInt | Self::ShortVariable | Self::ShortTarget => 1,
            Self::Variable => 2,
            Self::Long | Self::Double => 8,
            _ => 4,
        }
    }
}
