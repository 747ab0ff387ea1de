//! Passes over instructions by their sizes alone, which is many times quicker than decoding them.

use std::sync::LazyLock;

use weft_model::il::{Op, RawBody};

/// The first byte of a two-byte opcode.
pub(crate) const ESCAPE: u8 = 0xFE;

pub(crate) static SWITCHES: LazyLock<Stops> = LazyLock::new(|| Stops::at(|_| false));

/// By encoding, the size of each instruction that is passed over; else zero.
pub(crate) struct Stops([[u8; 256]; 2]);

impl Stops {
    /// It also stops at a `switch`, and at what is no instruction.
    pub fn at(is_stop: impl Fn(Op) -> bool) -> Self {
        let mut sizes = [[0; 256]; 2];
        for &op in Op::ALL.iter().filter(|&&op| op != Op::Switch && !is_stop(op)) {
            let [first, last] = op.encoding().to_be_bytes();
            let is_long = first == ESCAPE;
            sizes[usize::from(is_long)][usize::from(last)] =
                1 + u8::from(is_long) + op.operand().size();
        }
        Self(sizes)
    }

    /// Whether an instruction that starts with this byte can be a stop.
    #[inline]
    pub fn may_start(&self, first: u8) -> bool {
        self.0[0][usize::from(first)] == 0
    }

    /// The offset behind the instruction at `offset`, which is decoded only if it may be a stop.
    #[inline]
    pub fn after(&self, body: &RawBody<'_>, offset: usize) -> Option<usize> {
        match self.0[0][usize::from(*body.code.get(offset)?)] {
            0 => Some(body.instructions_from(offset).next()?.ok()?.end as usize),
            size => Some(offset + usize::from(size)),
        }
    }

    /// The offset of the first stop from `offset` on. Without one, it is at or past the end of the code.
    #[inline]
    pub fn next(&self, code: &[u8], offset: usize) -> usize {
        self.pass(code, offset, |_| ())
    }

    /// The same, and tells where each instruction starts, the stop included.
    #[inline]
    pub fn pass(&self, code: &[u8], mut offset: usize, mut visit: impl FnMut(usize)) -> usize {
        while let Some(&first) = code.get(offset) {
            visit(offset);
            let size = match (self.0[0][usize::from(first)], code.get(offset + 1)) {
                (0, Some(&last)) if first == ESCAPE => self.0[1][usize::from(last)],
                (size, _) => size,
            };
            if size == 0 {
                break;
            }
            offset += usize::from(size);
        }
        offset
    }
}
