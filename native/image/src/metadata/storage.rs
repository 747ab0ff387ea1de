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
    /// The leading rows, still as the file holds them.
    packed: Bytes,
    packed_rows: u32,
    layout: RowLayout,
    /// The rows after those: added ones, and all of them once a packed row has changed.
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
    sorted: Vec<(Token, u32)>,
    later: FxHashMap<Token, Vec<u32>>,
}

impl KeyIndex {
    fn candidates(&self, key: Token) -> impl Iterator<Item = u32> {
        let start = self.sorted.partition_point(|&(other, _)| other < key);
        let sorted = self.sorted[start..].iter().take_while(move |&&(other, _)| other == key);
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

    pub fn packed(&self) -> (&[u8], RowLayout) {
        (&self.packed, self.layout)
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
        self.cell_in(self.table.columns(), row, column)
    }

    #[inline]
    pub fn get<R: Row>(&self, row: u32) -> R {
        let mut next = 0;
        R::from_cells(
            #[inline(always)]
            || {
                next += 1;
                self.cell_in(R::TABLE.columns(), row, next - 1)
            },
        )
    }

    #[inline(always)]
    fn cell_in(&self, columns: &[Column], row: u32, column: usize) -> u32 {
        let index = row.wrapping_sub(1);
        if index >= self.packed_rows {
            let cell = ((index - self.packed_rows) as usize)
                .saturating_mul(columns.len())
                .saturating_add(column);
            return self.cells.get(cell).copied().unwrap_or(0);
        }
        let value = self
            .layout
            .read(self.packed.get(index as usize * self.layout.size..).unwrap_or_default(), column);
        match columns[column] {
            Column::Coded(coded) => coded.decode(value).unwrap_or_default().0,
            _ => value,
        }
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
            let mut sorted: Vec<_> = (1..=self.len).map(|row| (self.key(row), row)).collect();
            sorted.sort();
            KeyIndex { sorted, later: FxHashMap::default() }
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
            self.relocate(row, column, value);
        }
    }

    /// Sets a cell to an index that stands for what the old one did, which is no edit.
    pub fn relocate(&mut self, row: u32, column: usize, value: u32) {
        if row == 0 || row > self.len || self.cell(row, column) == value {
            return;
        }
        if row <= self.packed_rows {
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
