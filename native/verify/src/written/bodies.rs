//! Compares a written body with the one that was verified. It finds the tokens by itself, not as the writer does.

use std::sync::LazyLock;

use weft_model::il::{Handler, HandlerKind, Op, OperandKind, RawBody};
use weft_model::{MethodId, Token, renumbers_code};

use super::Comparison;
use crate::finding::Problem;
use crate::stops::{ESCAPE, Stops};
use crate::{Finding, codes};

static TOKENS: LazyLock<Stops> = LazyLock::new(|| {
    use OperandKind::{Field, Member, Method, Signature, Type};
    Stops::at(|op| matches!(op.operand(), Type | Field | Method | Signature | Member))
});

impl Comparison<'_> {
    pub fn compare_body(&self, method: MethodId) -> Option<Finding> {
        // What cannot be read was the input's fault, or has been reported.
        let edited = self.edited.raw_body(method).ok()?;
        let is_same = match (edited, self.written.raw_body(self.remap.id(method))) {
            (None, Ok(None)) => true,
            (Some(edited), Ok(Some(written))) if renumbers_code(self.remap) => {
                self.is_same_body(&edited, &written)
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

    fn is_same_body(&self, edited: &RawBody<'_>, written: &RawBody<'_>) -> bool {
        let shape =
            |it: &RawBody<'_>| (it.bytes.len(), it.code.len(), it.max_stack, it.init_locals);
        let has_sections = edited.bytes.len() > edited.header_size + edited.code.len();
        shape(edited) == shape(written)
            && self.maps_back(written.locals, edited.locals)
            && self.is_same_code(edited.code, written.code)
            && (!has_sections || self.has_same_handlers(edited, written))
    }

    /// The two are of one length.
    fn is_same_code(&self, edited: &[u8], written: &[u8]) -> bool {
        let number_at =
            |code: &[u8], at: usize| Some(u32::from_le_bytes(*code.get(at..)?.first_chunk()?));
        let (mut compared, mut offset) = (0, 0);
        loop {
            offset = TOKENS.next(edited, offset);
            let Some(&first) = edited.get(offset) else { break };
            let operand = offset + 1 + usize::from(first == ESCAPE);
            let Some((old, new)) = number_at(edited, operand).zip(number_at(written, operand))
            else {
                break;
            };
            offset = operand + size_of::<u32>();
            if u16::from(first) == Op::Switch.encoding() {
                offset = offset.saturating_add((old as usize).saturating_mul(size_of::<u32>()));
            } else if !self.maps_back(Token(new), Token(old)) {
                return false;
            } else if old != new {
                if edited[compared..operand] != written[compared..operand] {
                    return false;
                }
                compared = offset;
            }
        }
        edited[compared..] == written[compared..]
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
