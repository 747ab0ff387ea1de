//! The cells of one table: the file's bytes, and beside them what was added, changed or removed.

use bytes::Bytes;
use once_cell::sync::OnceCell;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Column, Row, Table, Token, layout::RowLayout};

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
        let (cells, removed, by_key) = Default::default();
        Self { table, packed, packed_rows: rows, layout, cells, len: rows, removed, by_key }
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

    pub fn push<R: Row>(&mut self, row: &R) -> u32 {
        row.to_cells(|cell| self.cells.push(cell));
        self.len += 1;
        let key = self.key(self.len);
        if let Some(index) = self.by_key.get_mut() {
            index.later.entry(key).or_default().push(self.len);
        }
        self.len
    }

    /// Does nothing for a row that does not exist.
    pub fn set_cell(&mut self, row: u32, column: usize, value: u32) {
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
        self.removed.insert(row);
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
