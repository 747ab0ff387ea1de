//! Finds a method's original code within the body that an edit made of it, by comparing the two.
//!
//! It counts as kept only if it is all there in one run, with the same branches and handlers, and each `ret` has
//! become the same way out. Entered at its start with an empty stack, it then does what it did before.

use std::ops::Range;
use std::sync::LazyLock;

use weft_image::Cursor;
use weft_model::il::{Flow, Handler, HandlerKind, Label, Op, Operand, OperandKind, RawBody, Span};

use crate::limits;
use crate::stops::{ESCAPE, SWITCHES, Stops};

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

pub(super) struct Kept {
    /// Where it stands in the edited code.
    pub range: Range<u32>,
    /// `None` if the code never returns.
    pub exit: Option<Exit>,
    /// The handlers that the edit added.
    pub handlers: Vec<Handler>,
}

impl Kept {
    pub fn store(&self) -> Option<u16> {
        self.exit.and_then(|exit| exit.store)
    }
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
    pub fn find(&mut self, old: &RawBody<'_>, new: &RawBody<'_>) -> Option<Kept> {
        if new.max_stack < old.max_stack {
            return None;
        }
        let first_stop = CONTROL.next(old.code, 0);
        let opening = old.code.get(..first_stop.min(limits::OPENING_BYTES))?;
        let opens = |code: &[u8]| match opening {
            [] => read_op(&mut Cursor::new(code))
                .is_some_and(|op| !matches!(op.flow(), Flow::Next | Flow::Call)),
            _ => equal_length(code, opening) == opening.len(),
        };
        let starts = std::iter::successors(Some(0), |&start| SWITCHES.after(new, start));
        let starts = starts.take_while(|&start| start < new.code.len());
        (starts.filter(|&start| opens(&new.code[start..])).take(limits::PLACES_TRIED))
            .find_map(|start| self.compare((old, first_stop), (new, start as u32)))
    }

    /// `stop` is the first instruction of the old code that affects control.
    fn compare(
        &mut self,
        (old, mut stop): (&RawBody<'_>, usize),
        (new, start): (&RawBody<'_>, u32),
    ) -> Option<Kept> {
        self.targets.clear();
        self.shifts.clear();
        self.shifts.push((0, start));
        let (mut old_at, mut new_at, mut exit) = (0, start as usize, None);
        let mut falls_through = true;
        // Up to this old offset, the bytes are known to be equal at the current distance.
        let mut equal_until = 0;
        while old_at < old.code.len() {
            if stop > equal_until {
                equal_until = old_at + equal_length(&old.code[old_at..], new.code.get(new_at..)?);
                if stop > equal_until {
                    return None;
                }
            }
            let distance = new_at.wrapping_sub(old_at);
            let (mut before, mut after) = (Cursor::new(old.code), Cursor::new(new.code));
            before.take(stop).ok()?;
            after.take(stop.wrapping_add(distance)).ok()?;
            let op = read_op(&mut before)?;
            match op {
                Op::Tail | Op::Jmp => return None,
                Op::Ret => {
                    let this_exit = read_exit(&mut after)?;
                    if *exit.get_or_insert(this_exit) != this_exit {
                        return None;
                    }
                }
                _ => self.compare_branches(op, &mut before, &mut after)?,
            }
            (old_at, new_at, falls_through) =
                (before.position(), after.position(), op.flow().falls_through());
            if new_at.wrapping_sub(old_at) != distance {
                self.shifts.push((old_at as u32, new_at as u32));
                equal_until = old_at;
            }
            stop = CONTROL.next(old.code, old_at);
        }

        let size = old.code.len() as u32;
        let is_followed = |&(old, new): &(Label, Label)| old.0 < size && self.moved(old) == new;
        if falls_through || !self.targets.iter().all(is_followed) {
            return None;
        }
        let handlers = self.added_handlers(old, new)?;
        Some(Kept { range: start..new_at as u32, exit, handlers })
    }

    /// `old` stands behind the opcode `op`, and `new` at the instruction that should be the same.
    #[inline]
    fn compare_branches(
        &mut self,
        op: Op,
        old: &mut Cursor<'_>,
        new: &mut Cursor<'_>,
    ) -> Option<()> {
        let new_op = read_op(new).filter(|it| it.full() == op.full())?;
        match op.operand() {
            OperandKind::None => {}
            OperandKind::Switch => {
                let count = old.u32().ok().filter(|&it| new.u32().ok() == Some(it))?;
                let size = (count as usize).checked_mul(size_of::<u32>())?;
                let (old_cases, new_cases) = (old.take(size).ok()?, new.take(size).ok()?);
                let cases = old_cases.as_chunks().0.iter().zip(new_cases.as_chunks().0);
                self.targets.extend(cases.map(|(&before, &after)| {
                    (
                        target(old, i32::from_le_bytes(before)),
                        target(new, i32::from_le_bytes(after)),
                    )
                }));
            }
            _ => self.targets.push((read_target(op, old)?, read_target(new_op, new)?)),
        }
        Some(())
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

/// How many bytes the two start with alike. Most runs are too short to be worth a call.
#[inline]
fn equal_length(left: &[u8], right: &[u8]) -> usize {
    const WORD: usize = size_of::<u64>();
    let mut length = 0;
    for (&left, &right) in left.as_chunks::<WORD>().0.iter().zip(right.as_chunks().0) {
        match u64::from_le_bytes(left) ^ u64::from_le_bytes(right) {
            0 => length += WORD,
            difference => return length + (difference.trailing_zeros() / u8::BITS) as usize,
        }
    }
    length + left[length..].iter().zip(&right[length..]).take_while(|(a, b)| a == b).count()
}

#[inline]
fn read_op(code: &mut Cursor<'_>) -> Option<Op> {
    Op::from_encoding(match code.u8().ok()? {
        ESCAPE => u16::from_be_bytes([ESCAPE, code.u8().ok()?]),
        first => first.into(),
    })
}

#[inline]
fn read_target(branch: Op, code: &mut Cursor<'_>) -> Option<Label> {
    let distance = match branch.operand() {
        OperandKind::ShortTarget => (code.u8().ok()? as i8).into(),
        _ => code.u32().ok()? as i32,
    };
    Some(target(code, distance))
}

#[inline]
fn target(code: &Cursor<'_>, distance: i32) -> Label {
    Label((code.position() as u32).wrapping_add_signed(distance))
}

#[inline]
fn read_exit(code: &mut Cursor<'_>) -> Option<Exit> {
    let mut op = read_op(code)?;
    let mut store = None;
    if op.full() == Op::Stloc {
        store = Some(match op {
            Op::Stloc => code.u16().ok()?,
            Op::StlocS => code.u8().ok()?.into(),
            _ => op.implied()? as u16,
        });
        op = read_op(code)?;
    }
    let operand = match op.full() {
        Op::Leave | Op::Br => Operand::Label(read_target(op, code)?),
        Op::Ret if store.is_none() => Operand::None,
        _ => return None,
    };
    Some(Exit { store, op: op.full(), operand })
}
