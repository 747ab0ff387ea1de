//! Finds a method's original code within the body that an edit made of it, by comparing the two.
//!
//! It counts as kept only if it is all there in one run, with the same branches and handlers, and each `ret` has
//! become the same way out. Entered at its start with an empty stack, it then does what it did before.

use std::ops::Range;
use std::sync::LazyLock;

use weft_model::il::{Decoded, Flow, Handler, HandlerKind, Label, Op, Operand, RawBody, Span};

use crate::limits;
use crate::stops::Stops;

static CONTROL: LazyLock<Stops> = LazyLock::new(|| {
    Stops::at(|op| op == Op::Tail || !matches!(op.flow(), Flow::Next | Flow::Call | Flow::Prefix))
});

/// What each `ret` has become.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Exit {
    /// The local that takes the result first.
    pub store: Option<u16>,
    /// `ret`, `leave` or `br`.
    pub op: Op,
    pub operand: Operand,
}

pub(super) struct Kept<'a> {
    /// Where it stands in the edited code.
    pub range: Range<u32>,
    /// `None` if the code never returns.
    pub exit: Option<Exit>,
    pub last: Decoded<'a>,
    /// The handlers that the edit added.
    pub handlers: Vec<Handler>,
}

/// Its buffers serve one body after another.
#[derive(Default)]
pub(super) struct Matcher {
    /// The old and the new offset, wherever the distance between them changes.
    shifts: Vec<(u32, u32)>,
    /// The old and the new target of each branch.
    targets: Vec<(Label, Label)>,
}

impl Matcher {
    pub fn find<'a>(&mut self, old: &RawBody<'_>, new: &RawBody<'a>) -> Option<Kept<'a>> {
        if new.max_stack < old.max_stack {
            return None;
        }
        let opening = old.code.get(..CONTROL.next(old.code, 0).min(limits::OPENING_BYTES))?;
        let opens = |decoded: &Decoded<'_>| {
            let offset = decoded.offset as usize;
            match opening {
                [] => !matches!(decoded.written.flow(), Flow::Next | Flow::Call),
                _ => new.code[offset..].starts_with(opening),
            }
        };
        let starts = new.instructions().map_while(Result::ok).filter(opens);
        starts.take(limits::PLACES_TRIED).find_map(|start| self.compare(old, new, start.offset))
    }

    fn compare<'a>(
        &mut self,
        old: &RawBody<'_>,
        new: &RawBody<'a>,
        start: u32,
    ) -> Option<Kept<'a>> {
        self.targets.clear();
        self.shifts.clear();
        self.shifts.push((0, start));
        let (mut old_at, mut new_at, mut exit) = (0, start as usize, None);
        let last = loop {
            let plain = old.code.get(old_at..CONTROL.next(old.code, old_at))?;
            if !new.code.get(new_at..)?.starts_with(plain) {
                return None;
            }
            let before = instruction_at(old, old_at + plain.len())?;
            let mut after = instruction_at(new, new_at + plain.len())?;
            let distance = after.offset.wrapping_sub(before.offset);
            match before.instruction.op {
                Op::Tail | Op::Jmp => return None,
                Op::Ret => {
                    let this_exit = read_exit(new, &mut after)?;
                    if *exit.get_or_insert(this_exit) != this_exit {
                        return None;
                    }
                }
                op if op != after.instruction.op => return None,
                Op::Switch if before.end - before.offset != after.end - after.offset => {
                    return None;
                }
                _ => self.targets.extend(before.targets().zip(after.targets())),
            }
            if after.end.wrapping_sub(before.end) != distance {
                self.shifts.push((before.end, after.end));
            }
            (old_at, new_at) = (before.end as usize, after.end as usize);
            if old_at == old.code.len() {
                break after;
            }
        };

        let size = old.code.len() as u32;
        let is_followed = |&(old, new): &(Label, Label)| old.0 < size && self.moved(old) == new;
        if last.written.flow().falls_through() || !self.targets.iter().all(is_followed) {
            return None;
        }
        let handlers = self.added_handlers(old, new)?;
        Some(Kept { range: start..last.end, exit, last, handlers })
    }

    fn moved(&self, label: Label) -> Label {
        let (old, new) = self.shifts[self.shifts.partition_point(|&(old, _)| old <= label.0) - 1];
        Label(new.wrapping_add(label.0 - old))
    }

    /// The old handlers must come first, since they are the inner ones.
    fn added_handlers(&self, old: &RawBody<'_>, new: &RawBody<'_>) -> Option<Vec<Handler>> {
        let (kept, mut all) = (old.handlers().ok()?, new.handlers().ok()?);
        let span = |it: Span| Span { start: self.moved(it.start), end: self.moved(it.end) };
        let moved = kept.iter().map(|it| Handler {
            kind: match it.kind {
                HandlerKind::Filter(start) => HandlerKind::Filter(self.moved(start)),
                kind => kind,
            },
            protected: span(it.protected),
            handler: span(it.handler),
        });
        if !moved.eq(all.iter().copied().take(kept.len())) {
            return None;
        }
        all.drain(..kept.len());
        Some(all)
    }
}

#[inline]
fn instruction_at<'a>(body: &RawBody<'a>, offset: usize) -> Option<Decoded<'a>> {
    body.code.get(offset)?;
    body.instructions_from(offset).next()?.ok()
}

/// Moves `current` on to the last instruction of the exit.
fn read_exit<'a>(body: &RawBody<'a>, current: &mut Decoded<'a>) -> Option<Exit> {
    let mut store = None;
    if let (Op::Stloc, Operand::Variable(local)) =
        (current.instruction.op, current.instruction.operand)
    {
        store = Some(local);
        *current = instruction_at(body, current.end as usize)?;
    }
    let (op, operand) = (current.instruction.op, current.instruction.operand);
    let is_exit = matches!((op, store), (Op::Leave | Op::Br, _) | (Op::Ret, None));
    is_exit.then_some(Exit { store, op, operand })
}
