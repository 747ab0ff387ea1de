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
    /// Where each column starts, and after the last, where the row ends.
    offsets: [u8; MAX_COLUMNS + 1],
    pub size: usize,
}

impl Widths<'_> {
    pub fn layout(&self, table: Table) -> RowLayout {
        let mut layout = RowLayout::default();
        for (index, &column) in table.columns().iter().enumerate() {
            layout.size += if self.is_wide(column) { 4 } else { 2 };
            layout.offsets[index + 1] = layout.size as u8;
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
        self.offsets[column + 1] - self.offsets[column] == 4
    }

    /// The value as the file holds it, or zero if `row` is too short.
    #[inline]
    pub fn read(&self, row: &[u8], column: usize) -> u32 {
        match row.get(usize::from(self.offsets[column])..usize::from(self.offsets[column + 1])) {
            Some(&[a, b]) => u16::from_le_bytes([a, b]).into(),
            Some(&[a, b, c, d]) => u32::from_le_bytes([a, b, c, d]),
            _ => 0,
        }
    }

    /// `row` must be `size` bytes long.
    #[inline]
    pub fn write(&self, row: &mut [u8], column: usize, value: u32) {
        let start = usize::from(self.offsets[column]);
        if self.is_wide(column) {
            row[start..start + 4].copy_from_slice(&value.to_le_bytes());
        } else {
            row[start..start + 2].copy_from_slice(&(value as u16).to_le_bytes());
        }
    }
}
