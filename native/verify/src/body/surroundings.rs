//! Remembers which code around [kept](super::kept) code was sound, since an enhancer puts the same around many methods.
//!
//! A description holds all that the check of injected code reads, but for the scope, the parameters and the type of the
//! result. So a verdict may be remembered only if it depended on none of these.

use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use weft_model::Module;
use weft_model::il::{HandlerKind, Label, Operand, OperandKind, RawBody};

use super::kept::Kept;
use super::variables::{BesidesResult, Locals};
use crate::limits;
use crate::stops::Stops;

/// The operands that differ from one method to the next.
static VARYING: LazyLock<Stops> = LazyLock::new(|| {
    use OperandKind::{ShortTarget, String, Target};
    Stops::at(|op| matches!(op.operand(), String | ShortTarget | Target))
});

/// Stands for a number that is absent.
const NONE: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Surroundings {
    sound: FxHashSet<Box<[u8]>>,
    /// Each part has a fixed size or says its size, so that only equal parts give equal bytes.
    description: Vec<u8>,
}

impl Surroundings {
    pub fn is_known_to_be_sound(&self) -> bool {
        self.sound.contains(self.description.as_slice())
    }

    pub fn remember_as_sound(&mut self) {
        if self.sound.len() < limits::REMEMBERED {
            self.sound.insert(self.description.as_slice().into());
        }
    }

    /// Makes these the current ones. `None` if they are too large, or plainly not sound.
    pub fn describe(
        &mut self,
        module: &Module,
        (body, kept): (&RawBody<'_>, &Kept),
        (locals, besides): (Locals<'_>, BesidesResult<'_>),
        is_constructor: bool,
    ) -> Option<()> {
        let Range { start, end } = kept.range;
        self.description.clear();
        if body.code.len() - kept.range.len() > limits::REMEMBERED_BYTES {
            return None;
        }
        self.description.extend([u8::from(is_constructor), u8::from(besides.is_void)]);
        self.put([body.max_stack.into(), locals.kept as u32, locals.count as u32]);
        besides.added.into_iter().for_each(|types| self.put_bytes(types));

        self.put(match kept.exit {
            None => [NONE; 3],
            Some(exit) => {
                let target = match exit.operand {
                    Operand::Label(label) => place(kept, label)?,
                    _ => NONE,
                };
                [exit.op.encoding().into(), exit.store.map_or(NONE, u32::from), target]
            }
        });
        self.put([kept.handlers.len() as u32]);
        for handler in &kept.handlers {
            self.put(match handler.kind {
                HandlerKind::Catch(token) => [0, token.0],
                HandlerKind::Filter(start) => [1, place(kept, start)?],
                HandlerKind::Finally => [2, NONE],
                HandlerKind::Fault => [3, NONE],
            });
            for span in [handler.protected, handler.handler] {
                self.put([place(kept, span.start)?, place(kept, span.end)?]);
            }
        }
        self.put_code(module, (body, kept), 0..start as usize)?;
        self.put_code(module, (body, kept), end as usize..body.code.len())?;
        (self.description.len() <= limits::REMEMBERED_BYTES).then_some(())
    }

    /// Leaves out which literal an `ldstr` names, once that is known to exist.
    fn put_code(
        &mut self,
        module: &Module,
        (body, kept): (&RawBody<'_>, &Kept),
        Range { start: mut offset, end }: Range<usize>,
    ) -> Option<()> {
        let code = body.code.get(..end)?;
        self.put([(end - offset) as u32]);
        while offset < end {
            let stop = VARYING.next(code, offset);
            self.put_bytes(code.get(offset..stop)?);
            if stop == end {
                return Some(());
            }
            let decoded = body.instructions_from(stop).next()?.ok()?;
            offset = decoded.end as usize;
            self.put([decoded.written.encoding().into(), decoded.end - decoded.offset]);
            if let Operand::String(literal) = decoded.instruction.operand {
                module.user_string(literal).is_ok().then_some(())?;
            }
            for target in decoded.targets() {
                self.put([place(kept, target)?]);
            }
        }
        (offset == end).then_some(())
    }

    #[inline]
    fn put<const N: usize>(&mut self, numbers: [u32; N]) {
        for number in numbers {
            self.description.extend_from_slice(&number.to_le_bytes());
        }
    }

    #[inline]
    fn put_bytes(&mut self, bytes: &[u8]) {
        self.put([bytes.len() as u32]);
        if !bytes.is_empty() {
            self.description.extend_from_slice(bytes);
        }
    }
}

/// The offset that a label would have if the kept code took one byte. `None` within that code.
#[inline]
fn place(kept: &Kept, Label(offset): Label) -> Option<u32> {
    let Range { start, end } = kept.range;
    if offset <= start { Some(offset) } else { Some(start + 1 + offset.checked_sub(end)?) }
}
