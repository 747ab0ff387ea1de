//! Writes the metadata root and its streams.

use rayon::prelude::*;

use super::{
    Column, Key, Metadata, Remap, Table, Token,
    layout::{RowLayout, WIDE_BLOBS, WIDE_GUIDS, WIDE_STRINGS, Widths},
    read::{
        BLOB_STREAM, GUID_STREAM, PDB_STREAM, ROOT_SIGNATURE, STRINGS_STREAM, TABLES_STREAM,
        UNCOMPRESSED_TABLES_STREAM, USER_STRINGS_STREAM, WIDE_INDEXES_STREAM,
    },
};
use crate::{Error, Pieces, Put, Result};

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
pub(crate) type Addresses<'a> = &'a (dyn Fn(Table, u32) -> u32 + Sync);

/// Where the streams that hold content ids start in the output.
pub(crate) struct Offsets {
    pub pdb: usize,
    pub guids: usize,
}

impl Metadata {
    /// Appends an assembly's metadata to `out` or, given its `#Pdb` stream, a PDB.
    pub(crate) fn write(
        &self,
        out: &mut Pieces,
        remap: &Remap,
        pdb_stream: Option<Vec<u8>>,
        addresses: Addresses<'_>,
    ) -> Result<Offsets> {
        let tables = TableWriter::new(self, remap, pdb_stream.is_some(), addresses);
        let tables_name = match self.stream(UNCOMPRESSED_TABLES_STREAM) {
            Some(_) => UNCOMPRESSED_TABLES_STREAM,
            None => TABLES_STREAM,
        };
        let heaps = &self.heaps;
        let mut streams: Vec<(&str, Pieces)> = Vec::new();
        streams.extend(pdb_stream.map(|data| (PDB_STREAM, data.into())));
        streams.push((tables_name, tables.write()?));
        for (name, heap) in [
            (STRINGS_STREAM, &heaps.strings),
            (USER_STRINGS_STREAM, &heaps.user_strings),
            (BLOB_STREAM, &heaps.blobs),
        ] {
            if name == BLOB_STREAM {
                streams.push((GUID_STREAM, heaps.guids.to_stream()));
            }
            // Even an unused heap holds the empty entry.
            streams.push((name, if heap.len() == 0 { vec![0].into() } else { heap.to_stream() }));
        }
        let unknown =
            self.streams.iter().filter(|stream| !KNOWN_STREAMS.contains(&stream.name.as_str()));
        streams.extend(unknown.map(|stream| (stream.name.as_str(), stream.data.clone())));
        streams.iter_mut().for_each(|(_, data)| data.pad_to(4));

        out.push(self.root(&streams));
        let mut offsets = Offsets { pdb: 0, guids: 0 };
        for (name, data) in streams {
            match name {
                PDB_STREAM => offsets.pdb = out.len(),
                GUID_STREAM => offsets.guids = out.len(),
                _ => {}
            }
            out.append(data);
        }
        Ok(offsets)
    }

    fn root(&self, streams: &[(&str, Pieces)]) -> Vec<u8> {
        let padded = |text: &str| (text.len() + 1).next_multiple_of(4);
        let put_padded = |root: &mut Vec<u8>, text: &str| {
            root.extend_from_slice(text.as_bytes());
            root.push(0);
            root.pad_to(4);
        };
        let mut offset = 20
            + padded(&self.runtime_version)
            + streams.iter().map(|(name, _)| 8 + padded(name)).sum::<usize>();

        let mut root = ROOT_SIGNATURE.to_vec();
        root.extend_from_slice(&[1, 0, 1, 0, 0, 0, 0, 0]);
        root.put_u32(padded(&self.runtime_version) as u32);
        put_padded(&mut root, &self.runtime_version);
        root.put_u16(0);
        root.put_u16(streams.len() as u16);
        for (name, data) in streams {
            root.put_u32(offset as u32);
            root.put_u32(data.len() as u32);
            put_padded(&mut root, name);
            offset += data.len();
        }
        root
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

    fn write(&self) -> Result<Pieces> {
        let header = self.metadata.header;
        let sorted = Table::ALL
            .iter()
            .filter(|t| t.is_debug() == self.is_pdb && matches!(t.key(), Key::Sorted(_)));
        let mut out = Vec::new();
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

        let tables: Vec<_> = (self.tables.par_iter().with_max_len(1))
            .map(|&(table, rows, layout)| self.write_table(table, rows, layout))
            .collect();
        let mut stream = Pieces::from(out);
        for table in tables {
            stream.append(table?);
        }
        stream.push(Self::TRAILER.to_vec());
        Ok(stream)
    }

    /// Shares the packed rows if none of them changes. Otherwise it copies them, and writes only the cells that may differ.
    fn write_table(&self, table: Table, rows: u32, layout: RowLayout) -> Result<Pieces> {
        let storage = self.metadata.table(table);
        let (packed, packed_layout) = storage.packed();
        let usable_rows = if packed_layout == layout { storage.packed_rows() } else { 0 };
        let is_shared = usable_rows > 0
            && !self.remap.moves(table)
            && !table.columns().iter().any(|&column| self.may_change(column));
        let (mut written, shared_rows) = match is_shared {
            true => (Pieces::from(packed.clone()), usable_rows),
            false => (Pieces::default(), 0),
        };

        let order = (shared_rows + 1..rows + 1).map(|row| self.remap.stable_row(table, row));
        let size = order.len() * layout.size;
        let mut bytes = Vec::with_capacity(size);
        if self.remap.moves(table) {
            for row in order.clone() {
                match (1..=usable_rows).contains(&row) {
                    true => bytes.extend_from_slice(
                        &packed[(row - 1) as usize * layout.size..][..layout.size],
                    ),
                    false => bytes.resize(bytes.len() + layout.size, 0),
                }
            }
        } else if !is_shared {
            bytes.extend_from_slice(&packed[..usable_rows as usize * layout.size]);
        }
        bytes.resize(size, 0);

        for (index, &column) in table.columns().iter().enumerate() {
            let finished_rows = if self.may_change(column) { 0 } else { usable_rows };
            let skipped = if self.remap.moves(table) { 0 } else { finished_rows - shared_rows };
            let cells =
                bytes.chunks_exact_mut(layout.size).zip(order.clone()).skip(skipped as usize);
            let cells = cells.filter(|&(_, row)| row > finished_rows);
            match column {
                Column::Rva => {
                    cells.for_each(|(it, row)| {
                        layout.write(it, index, (self.addresses)(table, row))
                    });
                }
                Column::List(child) => {
                    let mut first =
                        self.metadata.lists[child as usize].unowned().count() as u32 + 1;
                    for (bytes, row) in cells {
                        if first > u16::MAX.into() && !layout.is_wide(index) {
                            return Err(list_overflow(child));
                        }
                        layout.write(bytes, index, first);
                        first += self.count_children(child, row);
                    }
                }
                Column::Index(_) | Column::Coded(_) => {
                    for (bytes, row) in cells {
                        layout.write(bytes, index, self.index_value(table, row, index)?);
                    }
                }
                _ => cells.for_each(|(it, row)| layout.write(it, index, storage.cell(row, index))),
            }
        }
        written.push(bytes);
        Ok(written)
    }

    fn may_change(&self, column: Column) -> bool {
        matches!(column, Column::Rva | Column::List(_)) || self.remap.changes(column)
    }

    #[inline]
    fn count_children(&self, child: Table, owner: u32) -> u32 {
        let (lists, storage) = (&self.metadata.lists[child as usize], self.metadata.table(child));
        match storage.has_removals() {
            true => lists.children(owner).filter(|&row| !storage.is_removed(row)).count() as u32,
            false => lists.count(owner),
        }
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
