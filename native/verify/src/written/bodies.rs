//! Compares a written body with the one that was verified. It finds the tokens by itself, not as the writer does.

use std::sync::LazyLock;

use weft_model::il::{Handler, HandlerKind, Op, OperandKind, RawBody};
use weft_model::{MethodId, Token, renumbers_code};

use super::Comparison;
use crate::finding::Problem;
use crate::stops::{ESCAPE, SWITCHES, Stops};
use crate::{Finding, codes};

static TOKENS: LazyLock<Stops> = LazyLock::new(|| {
    use OperandKind::{Field, Member, Method, Signature, Type};
    Stops::at(|op| matches!(op.operand(), Type | Field | Method | Signature | Member))
});

/// They serve one body after another.
#[derive(Default)]
pub(super) struct Buffers {
    /// The offsets of the instructions that may have a token.
    starts: Vec<u32>,
    /// The written code, with the tokens that it was written for.
    restored: Vec<u8>,
}

impl Comparison<'_> {
    pub fn compare_body(&self, method: MethodId, buffers: &mut Buffers) -> Option<Finding> {
        // What cannot be read was the input's fault, or has been reported.
        let edited = self.edited.raw_body(method).ok()?;
        let is_same = match (edited, self.written.raw_body(self.remap.id(method))) {
            (None, Ok(None)) => true,
            (Some(edited), Ok(Some(written))) if renumbers_code(self.remap) => {
                self.is_same_body(&edited, &written, buffers)
            }
            (Some(edited), Ok(Some(written))) => edited.bytes == written.bytes,
            _ => false,
        };
        if is_same {
            return None;
        }
        let problem = Problem::new(codes::MALFORMED_BODY, "the body was written wrongly");
        Some(Finding::new(self.edited, method.token(), problem))
    }

    fn is_same_body(
        &self,
        edited: &RawBody<'_>,
        written: &RawBody<'_>,
        buffers: &mut Buffers,
    ) -> bool {
        let shape =
            |it: &RawBody<'_>| (it.bytes.len(), it.code.len(), it.max_stack, it.init_locals);
        let has_sections = edited.bytes.len() > edited.header_size + edited.code.len();
        shape(edited) == shape(written)
            && self.maps_back(written.locals, edited.locals)
            && self.is_same_code(edited.code, written.code, buffers)
            && (!has_sections || self.has_same_handlers(edited, written))
    }

    /// The two are of one length.
    fn is_same_code(&self, edited: &[u8], written: &[u8], buffers: &mut Buffers) -> bool {
        let Buffers { starts, restored } = buffers;
        restored.clear();
        restored.extend_from_slice(written);
        for start in token_starts(edited, starts) {
            let operand = start + 1 + usize::from(edited[start] == ESCAPE);
            let Some((old, new)) = number_at(edited, operand).zip(number_at(written, operand))
            else {
                break;
            };
            if !self.maps_back(Token(new), Token(old)) {
                return false;
            }
            restored[operand..][..size_of::<u32>()].copy_from_slice(&old.to_le_bytes());
        }
        edited == restored
    }

    fn has_same_handlers(&self, edited: &RawBody<'_>, written: &RawBody<'_>) -> bool {
        let is_same = |(edited, written): (&Handler, &Handler)| match (edited.kind, written.kind) {
            (HandlerKind::Catch(old), HandlerKind::Catch(new)) => {
                self.maps_back(new, old) && *edited == Handler { kind: edited.kind, ..*written }
            }
            _ => edited == written,
        };
        match (edited.handlers(), written.handlers()) {
            (Ok(old), Ok(new)) => old.len() == new.len() && old.iter().zip(&new).all(is_same),
            (old, _) => old.is_err(),
        }
    }
}

/// The offsets of the instructions with a token, as far as the code can be read.
fn token_starts<'a>(code: &'a [u8], starts: &'a mut Vec<u32>) -> impl Iterator<Item = usize> {
    if starts.len() < code.len() {
        starts.resize(code.len(), 0);
    }
    let (tokens, switches) = (&*TOKENS, &*SWITCHES);
    let (mut count, mut offset) = (0, 0);
    loop {
        // A branch on each opcode would cost more than all the rest, since nothing predicts it.
        offset = switches.pass(code, offset, |start| {
            starts[count] = start as u32;
            count += usize::from(tokens.may_start(code[start]));
        });
        let Some(&first) = code.get(offset) else { break };
        count -= 1;
        let Some(cases) =
            number_at(code, offset + 1).filter(|_| u16::from(first) == Op::Switch.encoding())
        else {
            break;
        };
        let size = (cases as usize).saturating_add(1).saturating_mul(size_of::<u32>());
        offset = (offset + 1).saturating_add(size);
    }
    let has_token = move |&start: &usize| {
        code[start] != ESCAPE || tokens.next(&code[..code.len().min(start + 2)], start) == start
    };
    starts[..count].iter().map(|&start| start as usize).filter(has_token)
}

#[inline]
fn number_at(code: &[u8], offset: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*code.get(offset..)?.first_chunk()?))
}
