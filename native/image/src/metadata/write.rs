//! Writes the metadata root and its streams.

use super::{
    Column, Key, Metadata, Remap, Table, Token,
    layout::{RowLayout, WIDE_BLOBS, WIDE_GUIDS, WIDE_STRINGS, Widths},
    read::{
        BLOB_STREAM, GUID_STREAM, PDB_STREAM, ROOT_SIGNATURE, STRINGS_STREAM, TABLES_STREAM,
        UNCOMPRESSED_TABLES_STREAM, USER_STRINGS_STREAM, WIDE_INDEXES_STREAM,
    },
};
use crate::{Error, Put, Result};

/// A heap flag of `#-` streams: rows named `_Deleted` do not count.
const HAS_DELETED_ROWS: u8 = 0x80;

const KNOWN_STREAMS: [&str; 8] = [
    PDB_STREAM,
    TABLES_STREAM,
    UNCOMPRESSED_TABLES_STREAM,
    STRINGS_STREAM,
    USER_STRINGS_STREAM,
    GUID_STREAM,
    BLOB_STREAM,
    WIDE_INDEXES_STREAM,
];

/// Gives the address for a row's [`Column::Rva`], from its table and stable id.
pub(crate) type Addresses<'a> = &'a dyn Fn(Table, u32) -> u32;

/// Where the streams that hold content ids start in the output.
pub(crate) struct Offsets {
    pub pdb: usize,
    pub guids: usize,
}

impl Metadata {
    /// Appends an assembly's metadata to `out` or, given its `#Pdb` stream, a PDB.
    pub(crate) fn write(
        &self,
        out: &mut Vec<u8>,
        remap: &Remap,
        pdb_stream: Option<&[u8]>,
        addresses: Addresses<'_>,
    ) -> Result<Offsets> {
        let tables = TableWriter::new(self, remap, pdb_stream.is_some(), addresses);
        let tables_name = match self.stream(UNCOMPRESSED_TABLES_STREAM) {
            Some(_) => UNCOMPRESSED_TABLES_STREAM,
            None => TABLES_STREAM,
        };
        let heaps = &self.heaps;
        let mut streams: Vec<(&str, Option<[&[u8]; 2]>)> = Vec::new();
        streams.extend(pdb_stream.map(|data| (PDB_STREAM, Some([data, &[]]))));
        streams.push((tables_name, None));
        for (name, heap) in [
            (STRINGS_STREAM, &heaps.strings),
            (USER_STRINGS_STREAM, &heaps.user_strings),
            (BLOB_STREAM, &heaps.blobs),
        ] {
            if name == BLOB_STREAM {
                streams.push((GUID_STREAM, Some(heaps.guids.parts())));
            }
            // Even an unused heap holds the empty entry.
            streams.push((name, Some(if heap.len() == 0 { [&[0], &[]] } else { heap.parts() })));
        }
        let unknown =
            self.streams.iter().filter(|stream| !KNOWN_STREAMS.contains(&stream.name.as_str()));
        streams.extend(unknown.map(|stream| (stream.name.as_str(), Some([&stream.data[..], &[]]))));

        let size = |parts: &Option<[&[u8]; 2]>| {
            parts
                .map_or_else(|| tables.size(), |[first, second]| first.len() + second.len())
                .next_multiple_of(4)
        };
        let padded = |text: &str| (text.len() + 1).next_multiple_of(4);
        let put_padded = |out: &mut Vec<u8>, text: &str| {
            out.extend_from_slice(text.as_bytes());
            out.push(0);
            out.pad_to(4);
        };
        let mut offset = 20
            + padded(&self.runtime_version)
            + streams.iter().map(|(name, _)| 8 + padded(name)).sum::<usize>();
        out.reserve(offset + streams.iter().map(|(_, parts)| size(parts)).sum::<usize>());

        out.extend_from_slice(ROOT_SIGNATURE);
        out.extend_from_slice(&[1, 0, 1, 0, 0, 0, 0, 0]);
        out.put_u32(padded(&self.runtime_version) as u32);
        put_padded(out, &self.runtime_version);
        out.put_u16(0);
        out.put_u16(streams.len() as u16);
        for (name, parts) in &streams {
            out.put_u32(offset as u32);
            out.put_u32(size(parts) as u32);
            put_padded(out, name);
            offset += size(parts);
        }

        let mut offsets = Offsets { pdb: 0, guids: 0 };
        for (name, parts) in streams {
            match name {
                PDB_STREAM => offsets.pdb = out.len(),
                GUID_STREAM => offsets.guids = out.len(),
                _ => {}
            }
            match parts {
                Some(parts) => parts.iter().for_each(|part| out.extend_from_slice(part)),
                None => tables.write(out)?,
            }
            out.pad_to(4);
        }
        Ok(offsets)
    }
}

struct TableWriter<'a> {
    metadata: &'a Metadata,
    remap: &'a Remap,
    addresses: Addresses<'a>,
    is_pdb: bool,
    heap_flags: u8,
    /// The tables that have rows.
    tables: Vec<(Table, u32, RowLayout)>,
}

impl<'a> TableWriter<'a> {
    const HEADER_SIZE: usize = 24;
    /// The runtime reads a two-byte cell as four, also at the end of the stream.
    const TRAILER: [u8; 2] = [0; 2];

    fn new(
        metadata: &'a Metadata,
        remap: &'a Remap,
        is_pdb: bool,
        addresses: Addresses<'a>,
    ) -> Self {
        let heaps = &metadata.heaps;
        let heap_flags = [
            (&heaps.strings, WIDE_STRINGS),
            (&heaps.guids, WIDE_GUIDS),
            (&heaps.blobs, WIDE_BLOBS),
        ]
        .iter()
        .filter(|(heap, _)| heap.len().next_multiple_of(4) > usize::from(u16::MAX))
        .fold(metadata.header.heap_flags & HAS_DELETED_ROWS, |flags, (_, flag)| flags | flag);
        let widths = Widths { rows: remap.counts(), heap_flags, all_wide: false };
        let tables = Table::ALL
            .iter()
            .map(|&table| (table, remap.counts()[table as usize], widths.layout(table)))
            .filter(|&(table, rows, _)| table.is_debug() == is_pdb && rows > 0)
            .collect();
        Self { metadata, remap, addresses, is_pdb, heap_flags, tables }
    }

    fn size(&self) -> usize {
        let tables: usize =
            self.tables.iter().map(|&(_, rows, layout)| 4 + rows as usize * layout.size).sum();
        Self::HEADER_SIZE + tables + Self::TRAILER.len()
    }

    fn write(&self, out: &mut Vec<u8>) -> Result<()> {
        let header = self.metadata.header;
        let sorted = Table::ALL
            .iter()
            .filter(|t| t.is_debug() == self.is_pdb && matches!(t.key(), Key::Sorted(_)));
        out.put_u32(0);
        out.extend_from_slice(&[
            header.version[0],
            header.version[1],
            self.heap_flags,
            header.reserved,
        ]);
        out.put_u64(self.tables.iter().fold(0, |mask, &(table, ..)| mask | 1 << table as u8));
        out.put_u64(sorted.fold(0, |mask, &table| mask | 1 << table as u8));
        self.tables.iter().for_each(|&(_, rows, _)| out.put_u32(rows));
        for &(table, rows, layout) in &self.tables {
            self.write_table(out, table, rows, layout)?;
        }
        out.extend_from_slice(&Self::TRAILER);
        Ok(())
    }

    /// Copies the rows that are still packed, then writes only the cells that may differ from them.
    fn write_table(
        &self,
        out: &mut Vec<u8>,
        table: Table,
        rows: u32,
        layout: RowLayout,
    ) -> Result<()> {
        let (packed, packed_layout) = self.metadata.table(table).packed();
        let copied = if packed_layout == layout && !self.remap.moves(table) { packed } else { &[] };
        let start = out.len();
        out.extend_from_slice(copied);
        out.resize(start + rows as usize * layout.size, 0);

        for (index, &column) in table.columns().iter().enumerate() {
            let unchanged_rows =
                if self.may_change(column) { 0 } else { copied.len() / layout.size };
            let mut next_child = match column {
                Column::List(child) => {
                    self.metadata.lists[child as usize].unowned().count() as u32 + 1
                }
                _ => 0,
            };
            let cells = out[start..].chunks_exact_mut(layout.size).zip(self.remap.order(table));
            for (bytes, row) in cells.skip(unchanged_rows) {
                let value = match column {
                    Column::Rva => (self.addresses)(table, row),
                    Column::List(child) => {
                        let first = next_child;
                        next_child += self.count_children(child, row);
                        if first > u16::MAX.into() && !layout.is_wide(index) {
                            return Err(list_overflow(child));
                        }
                        first
                    }
                    Column::Index(_) | Column::Coded(_) => self.index_value(table, row, index)?,
                    _ => self.metadata.cell(table, row, index),
                };
                layout.write(bytes, index, value);
            }
        }
        Ok(())
    }

    fn may_change(&self, column: Column) -> bool {
        match column {
            Column::Rva | Column::List(_) => true,
            Column::Index(target) => self.remap.moves(target),
            Column::Coded(coded) => {
                coded.tables().iter().flatten().any(|&target| self.remap.moves(target))
            }
            _ => false,
        }
    }

    fn count_children(&self, child: Table, owner: u32) -> u32 {
        let children = self.metadata.lists[child as usize].children(owner);
        children.filter(|&row| !self.metadata.table(child).is_removed(row)).count() as u32
    }

    fn index_value(&self, table: Table, row: u32, column: usize) -> Result<u32> {
        let stable = self.metadata.table(table).target(row, column);
        if stable.is_null() {
            return Ok(0);
        }
        let written = self.remap.token(stable);
        let exists = written
            .table()
            .is_some_and(|target| written.row() <= self.remap.counts()[target as usize]);
        let value = match table.columns()[column] {
            Column::Coded(coded) => coded.encode(written),
            _ => Some(written.row()),
        };
        value
            .filter(|_| exists)
            .ok_or_else(|| dangling(Token::new(table, row), table.column_names()[column], stable))
    }
}

#[cold]
fn dangling(row: Token, column: &str, target: Token) -> Error {
    Error::invalid_edit(format!(
        "column '{column}' of row {row} cannot hold {target}, or that row does not exist"
    ))
}

/// A list column is two bytes wide up to 65,535 rows, but an empty list at the end starts one further.
#[cold]
fn list_overflow(child: Table) -> Error {
    Error::limit(format!(
        "the {child:?} table would have exactly 65,535 rows, whose end the format cannot express; \
         add or remove one member of that kind"
    ))
}
