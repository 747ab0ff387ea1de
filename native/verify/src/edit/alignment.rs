//! Which place in an edited body stands for which place in the body that it was made from.
//!
//! Offsets shift with every edit, so a place is told by the instructions before and after it, as a diff tells lines.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;
use weft_model::il::{Flow, Instruction, Op, Operand};
use weft_model::{MethodId, Module};

use crate::limits;

#[derive(Clone, Copy)]
pub(super) struct Step {
    pub offset: u32,
    op: Op,
    /// Equal for equal instructions, wherever they branch to.
    digest: u64,
    /// A tail call with its prefixes, or a `jmp`. Wrapping moves these to the end of the body.
    is_tail_call: bool,
    /// How many landmarks stand before it.
    position: usize,
}

impl Step {
    pub fn is_return(self) -> bool {
        self.op == Op::Ret
    }

    /// Whether `new` takes from the stack what this instruction took. An edit may first put that in a local.
    fn became(self, new: Self) -> bool {
        let can_be_spilled = self.is_tail_call || matches!(self.op, Op::Ret | Op::Stfld);
        self.digest == new.digest || can_be_spilled && new.op == Op::Stloc
    }
}

/// A body, as far as it can be decoded.
#[derive(Default)]
pub(super) struct Listing {
    pub steps: Vec<Step>,
    /// The digests of the instructions that wrapping leaves as they are and in their order.
    landmarks: Vec<u64>,
}

impl Listing {
    pub fn new(module: &Module, method: MethodId) -> Self {
        let mut listing = Self::default();
        let Ok(Some(body)) = module.raw_body(method) else { return listing };
        let mut follows_tail = false;
        for decoded in body.instructions().map_while(Result::ok) {
            let (op, digest) = (decoded.instruction.op, digest(module, decoded.instruction));
            let is_prefix = op.flow() == Flow::Prefix;
            let is_tail_call = follows_tail || matches!(op, Op::Tail | Op::Jmp);
            follows_tail = is_tail_call && is_prefix;
            let position = listing.landmarks.len();
            listing.steps.push(Step { offset: decoded.offset, op, digest, is_tail_call, position });
            let is_glue = matches!(op, Op::Nop | Op::Br | Op::Leave | Op::Ret);
            if !(is_glue || is_prefix || is_tail_call) {
                listing.landmarks.push(digest);
            }
        }
        listing
    }

    pub fn at(&self, offset: u32) -> Option<Step> {
        let index = self.steps.binary_search_by_key(&offset, |step| step.offset).ok()?;
        self.steps.get(index).copied()
    }

    pub fn size(&self) -> usize {
        self.landmarks.len()
    }

    /// Whether `edited` has all of this code, and so at most adds to it.
    pub fn is_kept_in(&self, edited: &Self) -> bool {
        let mut rest = edited.landmarks.iter();
        self.landmarks.iter().all(|landmark| rest.any(|other| other == landmark))
    }
}

fn digest(module: &Module, Instruction { op, operand }: Instruction) -> u64 {
    let mut hasher = FxHasher::default();
    op.hash(&mut hasher);
    match operand {
        Operand::Label(_) | Operand::Switch(_) => {}
        // A patch that spells a literal again may get another copy of it.
        Operand::String(literal) => {
            module.user_string(literal).into_iter().flatten().for_each(|it| it.hash(&mut hasher));
        }
        _ => operand.hash(&mut hasher),
    }
    hasher.finish()
}

/// All the shortest diffs of two bodies at once. Injected code can look like the method's own, so one diff could be
/// the wrong one.
pub(super) struct Alignment(Option<Diffs>);

struct Diffs {
    /// By a position in each body: whether some shortest diff passes through both.
    meets: Vec<Vec<bool>>,
    /// By old landmark: whether every shortest diff keeps it.
    is_kept: Vec<bool>,
}

impl Alignment {
    pub fn new(old: &Listing, new: &Listing) -> Self {
        // Even a short row takes some memory.
        if old.size().saturating_mul(new.size().max(64)) > limits::ALIGNED_PAIRS {
            return Self(None);
        }
        let (old, new) = (old.landmarks.iter(), new.landmarks.iter());
        let before = common_lengths(old.clone(), new.clone());
        let mut after = common_lengths(old.rev(), new.rev());
        after.reverse();
        after.iter_mut().for_each(|row| row.reverse());

        let longest = after[0][0];
        let add_up = |before: &[u16], after: &[u16]| -> Vec<bool> {
            before.iter().zip(after).map(|(before, after)| before + after == longest).collect()
        };
        let meets = before.iter().zip(&after).map(|(before, after)| add_up(before, after));
        let without_each = before.iter().zip(&after[1..]);
        let is_kept = without_each.map(|(before, after)| !add_up(before, after).contains(&true));
        Self(Some(Diffs { meets: meets.collect(), is_kept: is_kept.collect() }))
    }

    /// Whether `new` is what the edit made of `old`. Where the code was reordered and that is in doubt, it is not.
    pub fn pairs(&self, old: Step, new: Step) -> bool {
        if !old.became(new) {
            return false;
        }
        let Some(Diffs { meets, is_kept }) = &self.0 else { return true };
        let neighbours =
            &is_kept[old.position.saturating_sub(1)..is_kept.len().min(old.position + 1)];
        let is_anchored = neighbours.is_empty() || neighbours.contains(&true);
        old.is_tail_call && new.is_tail_call || is_anchored && meets[old.position][new.position]
    }
}

/// By a prefix of each list, the length of their longest common subsequence.
fn common_lengths<'a>(
    old: impl Iterator<Item = &'a u64>,
    new: impl ExactSizeIterator<Item = &'a u64> + Clone,
) -> Vec<Vec<u16>> {
    let mut rows = vec![vec![0; new.len() + 1]];
    for (number, a) in old.enumerate() {
        let (above, mut row) = (&rows[number], vec![0; new.len() + 1]);
        for (at, b) in new.clone().enumerate() {
            row[at + 1] = if a == b { above[at] + 1 } else { row[at].max(above[at + 1]) };
        }
        rows.push(row);
    }
    rows
}
