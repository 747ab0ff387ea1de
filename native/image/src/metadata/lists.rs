//! Who owns which fields, methods, parameters, events, properties and locals.
//!
//! A file says so by position. Here an added row goes to the end of its table and is noted under its
//! owner, so that no id changes before the file is written.

use std::ops::Range;

use once_cell::sync::OnceCell;
use rustc_hash::FxHashMap;

use super::{Table, storage::Storage};
use crate::{Error, Result};

#[derive(Debug, Clone, Default)]
pub(super) struct Ownership {
    /// Where each original owner's run starts, and after the last, where the runs end.
    starts: Vec<u32>,
    /// The row at each position, in a `#-` stream with a pointer table.
    pointers: Vec<u32>,
    original_rows: u32,
    original_owners: OnceCell<Vec<u32>>,
    /// The added rows that came in the order of their owners, as all of a copied module's do.
    ordered: Vec<u32>,
    /// Where the run of each owner starts in `ordered`, from `first_ordered_owner` on.
    ordered_starts: Vec<u32>,
    first_ordered_owner: u32,
    /// All added rows of each owner that got one out of turn.
    added: FxHashMap<u32, Vec<u32>>,
    added_owners: Vec<u32>,
    /// Spares the owners below it a search in `added`.
    lowest_added_owner: u32,
}

impl Ownership {
    pub fn read(
        child: Table,
        rows: u32,
        owners: &Storage,
        column: usize,
        pointers: Option<&Storage>,
    ) -> Result<Self> {
        let pointers: Vec<u32> = pointers
            .iter()
            .flat_map(|table| (1..=table.len()).map(|row| table.cell(row, 0)))
            .collect();
        let mut seen = vec![false; if pointers.is_empty() { 0 } else { rows as usize + 1 }];
        for &row in &pointers {
            if row == 0
                || seen.get_mut(row as usize).is_none_or(|seen| std::mem::replace(seen, true))
            {
                return Err(Error::malformed(format!(
                    "the pointer table of {child:?} lists row {row} wrongly"
                )));
            }
        }

        let mut end = if pointers.is_empty() { rows } else { pointers.len() as u32 } + 1;
        let mut starts = vec![end; owners.len() as usize + 1];
        for owner in (1..owners.len() + 1).rev() {
            match owners.stored(owner, column) {
                // Some writers put zero for an empty run.
                0 => {}
                start if start <= end => end = start,
                start => {
                    return Err(Error::malformed(format!(
                        "the {child:?} list of row {owner} starts at {start}, after its end at {end}"
                    )));
                }
            }
            starts[owner as usize - 1] = end;
        }
        Ok(Self { starts, pointers, original_rows: rows, ..Self::default() })
    }

    /// Whether the table's `rows` already stand in the order of its `owners`.
    pub fn is_in_order(&self, rows: u32, owners: u32) -> bool {
        let (Some(&first), Some(&last)) = (self.added_owners.first(), self.added_owners.last())
        else {
            return self.pointers.is_empty();
        };
        let follow_all_others =
            self.starts.get(first as usize).is_none_or(|next| Some(next) == self.starts.last());
        self.pointers.is_empty()
            && follow_all_others
            && first > 0
            && last <= owners
            && self.added_owners.is_sorted()
            && self.original_rows + self.added_owners.len() as u32 == rows
    }

    /// The rows that stand before the first owner's run.
    pub fn unowned(&self) -> impl Iterator<Item = u32> {
        (1..self.starts.first().copied().unwrap_or(1)).map(|position| self.row_at(position))
    }

    #[inline]
    pub fn children(&self, owner: u32) -> impl Iterator<Item = u32> {
        self.original_children(owner).chain(self.added_children(owner).iter().copied())
    }

    /// Removed rows included.
    #[inline]
    pub fn count(&self, owner: u32) -> u32 {
        (self.run(owner).len() + self.added_children(owner).len()) as u32
    }

    #[inline]
    fn original_children(&self, owner: u32) -> impl Iterator<Item = u32> {
        self.run(owner).map(|position| self.row_at(position))
    }

    #[inline]
    fn added_children(&self, owner: u32) -> &[u32] {
        if owner < self.lowest_added_owner {
            return &[];
        }
        self.added.get(&owner).map_or_else(|| self.ordered_children(owner), Vec::as_slice)
    }

    #[inline]
    fn ordered_children(&self, owner: u32) -> &[u32] {
        match self.ordered_starts.get(owner.wrapping_sub(self.first_ordered_owner) as usize..) {
            Some(&[start, end, ..]) => &self.ordered[start as usize..end as usize],
            Some(&[start]) => &self.ordered[start as usize..],
            _ => &[],
        }
    }

    #[inline]
    fn run(&self, owner: u32) -> Range<u32> {
        match self.starts.get((owner as usize).wrapping_sub(1)..) {
            Some(&[start, end, ..]) => start..end,
            _ => 0..0,
        }
    }

    #[inline]
    fn row_at(&self, position: u32) -> u32 {
        self.pointers.get(position as usize - 1).copied().unwrap_or(position)
    }

    /// Zero for a row without an owner.
    #[inline]
    pub fn owner(&self, row: u32) -> u32 {
        if let Some(added) = row.checked_sub(self.original_rows + 1) {
            return self.added_owners.get(added as usize).copied().unwrap_or(0);
        }
        let owners = self.original_owners.get_or_init(|| {
            let mut owners = vec![0; self.original_rows as usize + 1];
            for owner in 1..self.starts.len() as u32 {
                self.original_children(owner).for_each(|child| owners[child as usize] = owner);
            }
            owners
        });
        owners[row as usize]
    }

    pub fn add(&mut self, owner: u32, row: u32) {
        if self.ordered.is_empty() {
            (self.first_ordered_owner, self.lowest_added_owner) = (owner, owner);
        }
        self.lowest_added_owner = self.lowest_added_owner.min(owner);
        let runs = owner.checked_sub(self.first_ordered_owner).map_or(0, |it| it as usize + 1);
        if runs >= self.ordered_starts.len() {
            self.ordered_starts.resize(runs, self.ordered.len() as u32);
            self.ordered.push(row);
        } else if let Some(rows) = self.added.get_mut(&owner) {
            rows.push(row);
        } else {
            let rows = [self.ordered_children(owner), &[row]].concat();
            self.added.insert(owner, rows);
        }
        self.added_owners.resize((row - self.original_rows - 1) as usize, 0);
        self.added_owners.push(owner);
    }
}
