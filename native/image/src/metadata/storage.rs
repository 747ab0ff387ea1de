//! The cells of one table: the file's bytes, and beside them what was added, changed or removed.
//!
//! Every write to a row ends here, so the journal that is kept here misses none.

use bytes::Bytes;
use once_cell::sync::OnceCell;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Column, Row, Table, Token, layout::RowLayout};

/// What has become of a row since its file was read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Edit {
    Added,
    /// A cell got another value. It may have the old one again.
    Changed,
    Removed,
}

#[derive(Debug, Clone)]
pub(super) struct Storage {
    table: Table,
    /// The leading rows, in the form that the file has.
    packed: Bytes,
    packed_rows: u32,
    layout: RowLayout,
    /// The rows after those: added ones, and all of them once a packed row has got a value that does not fit there.
    cells: Vec<u32>,
    len: u32,
    removed: FxHashSet<u32>,
    read_rows: u32,
    /// For each row that was read, whether it was changed or removed. Empty until one is.
    touched: Vec<bool>,
    by_key: OnceCell<KeyIndex>,
}

/// Rows by key. It may list a row under a key that the row no longer has, so lookups check.
#[derive(Debug, Clone)]
struct KeyIndex {
    column: Column,
    /// By the key as a file holds it, which is the order of most tables already.
    sorted: Vec<(u32, u32)>,
    /// For each value of a key without its last `shift` bits, where those keys start in `sorted`.
    starts: Vec<u32>,
    shift: u32,
    later: FxHashMap<Token, Vec<u32>>,
}

impl KeyIndex {
    /// About this many rows share an entry of `starts`.
    const ROWS_TO_SEARCH: usize = 8;

    fn new(column: Column, mut sorted: Vec<(u32, u32)>) -> Self {
        sorted.sort_by_key(|&(key, _)| key);
        let highest = sorted.last().map_or(0, |&(key, _)| key as usize);
        let shift = (highest / (sorted.len() / Self::ROWS_TO_SEARCH + 2) + 1).ilog2();
        let mut starts = Vec::with_capacity((highest >> shift) + 2);
        for (position, &(key, _)) in (0..).zip(&sorted) {
            while starts.len() <= (key >> shift) as usize {
                starts.push(position);
            }
        }
        starts.push(sorted.len() as u32);
        Self { column, sorted, starts, shift, later: FxHashMap::default() }
    }

    fn candidates(&self, key: Token) -> impl Iterator<Item = u32> {
        let stored = encode(self.column, key);
        let near = match self.starts.get((stored >> self.shift) as usize..) {
            Some(&[start, end, ..]) => &self.sorted[start as usize..end as usize],
            _ => &[],
        };
        let start = near.partition_point(|&(other, _)| other < stored);
        let sorted = near[start..].iter().take_while(move |&&(other, _)| other == stored);
        sorted.map(|&(_, row)| row).chain(self.later.get(&key).into_iter().flatten().copied())
    }
}

impl Storage {
    pub fn new(table: Table, packed: Bytes, rows: u32, layout: RowLayout) -> Self {
        let (cells, removed, touched, by_key) = Default::default();
        let (packed_rows, read_rows, len) = (rows, rows, rows);
        Self { table, packed, packed_rows, layout, cells, len, removed, read_rows, touched, by_key }
    }

    #[inline]
    pub fn len(&self) -> u32 {
        self.len
    }

    pub fn packed(&self) -> (&Bytes, RowLayout) {
        (&self.packed, self.layout)
    }

    #[inline]
    pub fn packed_rows(&self) -> u32 {
        self.packed_rows
    }

    /// A cell as a file holds it in which no row has moved. The row must exist.
    #[inline(always)]
    pub fn stored(&self, row: u32, column: usize) -> u32 {
        let index = row.wrapping_sub(1);
        if index >= self.packed_rows {
            return self.stored_unpacked(row, column);
        }
        let rows = self.packed.get(index as usize * self.layout.size..).unwrap_or_default();
        self.layout.read(rows, column)
    }

    #[inline(never)]
    fn stored_unpacked(&self, row: u32, column: usize) -> u32 {
        match (self.table.columns()[column], self.cell(row, column)) {
            (kind @ Column::Coded(_), cell) => encode(kind, Token(cell)),
            (_, cell) => cell,
        }
    }

    /// Searches all rows for those with this cell.
    pub fn with_cell(&self, column: usize, cell: u32) -> impl Iterator<Item = u32> {
        let stored = match self.table.columns()[column] {
            kind @ Column::Coded(_) => encode(kind, Token(cell)),
            _ => cell,
        };
        (1..self.len + 1).filter(move |&row| {
            self.stored(row, column) == stored && self.cell(row, column) == cell
        })
    }

    #[inline]
    pub fn is_removed(&self, row: u32) -> bool {
        !self.removed.is_empty() && self.removed.contains(&row)
    }

    pub fn has_removals(&self) -> bool {
        !self.removed.is_empty()
    }

    /// A row that does not exist reads as zeros.
    #[inline]
    pub fn cell(&self, row: u32, column: usize) -> u32 {
        let (columns, index) = (self.table.columns(), row.wrapping_sub(1));
        if index >= self.packed_rows {
            let first = ((index - self.packed_rows) as usize).saturating_mul(columns.len());
            return self.cells.get(first.saturating_add(column)).copied().unwrap_or(0);
        }
        decode(columns[column], self.stored(row, column))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn get<R: Row>(&self, row: u32) -> R {
        let (index, mut next) = (row.wrapping_sub(1), 0);
        if index >= self.packed_rows {
            return self.get_unpacked(row);
        }
        let rows = self.packed.get(index as usize * self.layout.size..).unwrap_or_default();
        R::from_cells(
            #[inline(always)]
            || {
                next += 1;
                decode(R::TABLE.columns()[next - 1], self.layout.read(rows, next - 1))
            },
        )
    }

    #[inline(never)]
    fn get_unpacked<R: Row>(&self, row: u32) -> R {
        let first = (row.wrapping_sub(1) - self.packed_rows) as usize;
        let cells = self.cells.get(first.saturating_mul(R::TABLE.columns().len())..);
        let mut cells = cells.unwrap_or_default().iter();
        R::from_cells(|| cells.next().copied().unwrap_or(0))
    }

    /// The row that a cell points at; null for a column that is no index.
    #[inline]
    pub fn target(&self, row: u32, column: usize) -> Token {
        match self.table.columns()[column] {
            Column::Index(table) => Token::new(table, self.cell(row, column)),
            Column::Coded(_) => Token(self.cell(row, column)),
            _ => Token::NULL,
        }
    }

    #[inline]
    pub fn key(&self, row: u32) -> Token {
        self.table.key().column().map_or(Token::NULL, |column| self.target(row, column))
    }

    pub fn with_key(&self, key: Token) -> impl Iterator<Item = u32> {
        let index = self.by_key.get_or_init(|| {
            let column = self.table.key().column().unwrap_or(0);
            let keys = (1..self.len + 1).map(|row| (self.stored(row, column), row));
            KeyIndex::new(self.table.columns()[column], keys.collect())
        });
        index.candidates(key).filter(move |&row| self.key(row) == key && !self.is_removed(row))
    }

    /// In the order of the rows. One that was added and removed again is left out.
    pub fn edits(&self) -> impl Iterator<Item = (u32, Edit)> {
        let touched = (1..).zip(&self.touched).filter(|&(_, &is_touched)| is_touched);
        let old = touched.map(|(row, _)| {
            (row, if self.is_removed(row) { Edit::Removed } else { Edit::Changed })
        });
        let added = (self.read_rows + 1..=self.len).filter(|&row| !self.is_removed(row));
        old.chain(added.map(|row| (row, Edit::Added)))
    }

    /// `write` appends one cell for each column.
    pub fn push(&mut self, write: impl FnOnce(&mut Vec<u32>)) -> u32 {
        write(&mut self.cells);
        self.len += 1;
        let key = self.key(self.len);
        if let Some(index) = self.by_key.get_mut() {
            index.later.entry(key).or_default().push(self.len);
        }
        self.len
    }

    /// Does nothing for a row that does not exist.
    pub fn set_cell(&mut self, row: u32, column: usize, value: u32) {
        if self.cell(row, column) != value {
            self.touch(row);
            self.store(row, column, value);
        }
    }

    /// Sets a column of offsets in a heap to ones that stand for what the old ones did, which is no edit.
    pub fn relocate(&mut self, column: usize, offsets: &[u32]) {
        if !self.layout.is_wide(column) && offsets.iter().any(|&it| it > u16::MAX.into()) {
            self.unpack();
        }
        let (of_packed, of_others) = offsets.split_at(self.packed_rows as usize);
        if !of_packed.is_empty() {
            let mut packed = Vec::from(std::mem::take(&mut self.packed));
            for (row, &offset) in packed.chunks_exact_mut(self.layout.size).zip(of_packed) {
                self.layout.write(row, column, offset);
            }
            self.packed = packed.into();
        }
        let rows = self.cells.chunks_exact_mut(self.table.columns().len());
        rows.zip(of_others).for_each(|(row, &offset)| row[column] = offset);
    }

    fn store(&mut self, row: u32, column: usize, value: u32) {
        if row == 0 || row > self.len {
            return;
        }
        if row <= self.packed_rows {
            // The writer takes packed indexes of rows on trust.
            let is_index = matches!(
                self.table.columns()[column],
                Column::Index(_) | Column::Coded(_) | Column::List(_)
            );
            if !is_index && (self.layout.is_wide(column) || value <= u16::MAX.into()) {
                // This copies the rows only while the file or another module shares them.
                let mut packed = Vec::from(std::mem::take(&mut self.packed));
                self.layout.write(
                    &mut packed[(row - 1) as usize * self.layout.size..],
                    column,
                    value,
                );
                self.packed = packed.into();
                return;
            }
            self.unpack();
        }
        self.cells[(row - 1 - self.packed_rows) as usize * self.table.columns().len() + column] =
            value;
        let key = self.key(row);
        if self.table.key().column() == Some(column)
            && let Some(index) = self.by_key.get_mut()
            && !index.candidates(key).any(|listed| listed == row)
        {
            index.later.entry(key).or_default().push(row);
        }
    }

    pub fn remove(&mut self, row: u32) {
        self.touch(row);
        self.removed.insert(row);
    }

    fn touch(&mut self, row: u32) {
        if (1..=self.read_rows).contains(&row) {
            self.touched.resize(self.read_rows as usize, false);
            self.touched[row as usize - 1] = true;
        }
    }

    fn unpack(&mut self) {
        let columns = self.table.columns().len();
        let mut cells = Vec::with_capacity(self.len as usize * columns);
        for row in 1..=self.len {
            cells.extend((0..columns).map(|column| self.cell(row, column)));
        }
        (self.cells, self.packed, self.packed_rows) = (cells, Bytes::new(), 0);
    }
}

#[inline(always)]
fn decode(column: Column, stored: u32) -> u32 {
    match column {
        Column::Coded(coded) => coded.decode(stored).unwrap_or_default().0,
        _ => stored,
    }
}

/// Zero for a row that the column cannot point at.
#[inline]
fn encode(column: Column, target: Token) -> u32 {
    match column {
        Column::Coded(coded) => coded.encode(target).unwrap_or(0),
        _ => target.row(),
    }
}
