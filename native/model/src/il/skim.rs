//! A quicker way to an editable body, for edits that leave the original code as it is.
//!
//! Only the ways out, and the branches that may pass one, become instructions. What lies between stays bytes, in an
//! [`Operand::Verbatim`](super::Operand::Verbatim).

use super::decode::Decoder;
use super::opcode::Outline;
use super::{Body, Op, RawBody};

impl Decoder {
    /// Finds the instructions that cannot stay verbatim. Returns `false` for a body that needs decoding in full: one
    /// with a tail call, or with a fault to report.
    pub(super) fn skim(&mut self, raw: &RawBody<'_>, body: &mut Body) -> bool {
        let (code, mut at, mut returns_early) = (raw.code, 0, false);
        while let Some(outline) = Outline::at(code, at) {
            self.offsets.start(at);
            if outline.is_plain {
                at += usize::from(outline.size);
                continue;
            }
            match raw.instructions_from(at).next() {
                Some(Ok(decoded)) if !matches!(decoded.written, Op::Tail | Op::Jmp) => {
                    self.instructions.push((decoded.offset..decoded.end, body.adopt(&decoded)));
                    at = decoded.end as usize;
                    returns_early |= decoded.written == Op::Ret && at < code.len();
                }
                _ => return false,
            }
        }
        if at != code.len() {
            return false;
        }

        body.verbatim.extend_from_slice(code);
        // Nothing can then come between a branch and its target.
        let mut targets = self.instructions.iter().flat_map(|(_, it)| body.targets(it));
        if !returns_early && targets.all(|&target| self.offsets.is_instruction(target)) {
            let all = self.instructions.len();
            self.instructions.retain(|(_, it)| matches!(it.op, Op::Ret | Op::Localloc));
            body.has_verbatim_branches = self.instructions.len() < all;
            body.switches.clear();
        }
        true
    }
}
