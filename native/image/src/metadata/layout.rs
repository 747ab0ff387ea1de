//! How wide each column is in a file.

use super::{Column, Table};

/// The most columns of any table: `Assembly` and `AssemblyRef` have nine.
pub(super) const MAX_COLUMNS: usize = 9;

pub(super) const WIDE_STRINGS: u8 = 0x1;
pub(super) const WIDE_GUIDS: u8 = 0x2;
pub(super) const WIDE_BLOBS: u8 = 0x4;

/// The number of rows in each table, by table number.
pub type RowCounts = [u32; Table::SLOTS];

/// What decides the width of the indexes.
pub(super) struct Widths<'a> {
    pub rows: &'a RowCounts,
    pub heap_flags: u8,
    /// A `#JTD` stream makes every index four bytes wide.
    pub all_wide: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct RowLayout {
    /// Where each column starts.
    offsets: [u8; MAX_COLUMNS],
    /// For each column, which of four bytes are its own.
    masks: [u32; MAX_COLUMNS],
    pub size: usize,
}

impl Widths<'_> {
    pub fn layout(&self, table: Table) -> RowLayout {
        let mut layout = RowLayout::default();
        for (index, &column) in table.columns().iter().enumerate() {
            layout.offsets[index] = layout.size as u8;
            layout.size += if self.is_wide(column) { 4 } else { 2 };
            layout.masks[index] = if self.is_wide(column) { u32::MAX } else { u16::MAX.into() };
        }
        layout
    }

    fn is_wide(&self, column: Column) -> bool {
        let outgrows = |table: Table, bits: u32| self.rows[table as usize] >> bits != 0;
        match column {
            Column::U16 => false,
            Column::U32 | Column::Rva => true,
            _ if self.all_wide => true,
            Column::Str => self.heap_flags & WIDE_STRINGS != 0,
            Column::Guid => self.heap_flags & WIDE_GUIDS != 0,
            Column::Blob => self.heap_flags & WIDE_BLOBS != 0,
            Column::Index(table) => outgrows(table, 16),
            Column::List(table) => {
                outgrows(table, 16) || table.pointer_table().is_some_and(|t| outgrows(t, 16))
            }
            Column::Coded(coded) => {
                coded.tables().iter().flatten().any(|&t| outgrows(t, 16 - coded.tag_bits()))
            }
        }
    }
}

impl RowLayout {
    #[inline]
    pub fn is_wide(&self, column: usize) -> bool {
        self.masks[column] == u32::MAX
    }

    /// The value as the file holds it, in the first of `rows`; zero if there is none.
    #[inline(always)]
    pub fn read(&self, rows: &[u8], column: usize) -> u32 {
        match *rows.get(usize::from(self.offsets[column])..).unwrap_or_default() {
            [a, b, c, d, ..] => u32::from_le_bytes([a, b, c, d]) & self.masks[column],
            [a, b, ..] => u16::from_le_bytes([a, b]).into(),
            _ => 0,
        }
    }

    /// The index of the first of the rows whose value in the column is one that is looked for.
    #[inline]
    pub fn position(
        &self,
        rows: &[u8],
        column: usize,
        is_it: impl Fn(u32) -> bool,
    ) -> Option<usize> {
        let (start, mut rows) = (usize::from(self.offsets[column]), rows.chunks_exact(self.size));
        if self.is_wide(column) {
            rows.position(|row| {
                row[start..].first_chunk().is_some_and(|&cell| is_it(u32::from_le_bytes(cell)))
            })
        } else {
            rows.position(|row| {
                row[start..]
                    .first_chunk()
                    .is_some_and(|&cell| is_it(u16::from_le_bytes(cell).into()))
            })
        }
    }

    /// `row` must have at least `size` bytes.
    #[inline(always)]
    pub fn write(&self, row: &mut [u8], column: usize, value: u32) {
        let start = usize::from(self.offsets[column]);
        if self.is_wide(column) {
            row[start..start + 4].copy_from_slice(&value.to_le_bytes());
        } else {
            row[start..start + 2].copy_from_slice(&(value as u16).to_le_bytes());
        }
    }
}
