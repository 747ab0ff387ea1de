//! Reads the metadata root and the tables stream, and checks every index in them.

use super::{
    Column, Metadata, RowCounts, Stream, Table, TablesHeader, Token, heaps::Heap, layout::Widths,
    lists::Ownership, storage::Storage,
};
use crate::{Cursor, Error, Pieces, Result};

pub(super) const ROOT_SIGNATURE: &[u8; 4] = b"BSJB";
pub(super) const TABLES_STREAM: &str = "#~";
pub(super) const UNCOMPRESSED_TABLES_STREAM: &str = "#-";
pub(super) const STRINGS_STREAM: &str = "#Strings";
pub(super) const USER_STRINGS_STREAM: &str = "#US";
pub(super) const GUID_STREAM: &str = "#GUID";
pub(super) const BLOB_STREAM: &str = "#Blob";
pub(super) const WIDE_INDEXES_STREAM: &str = "#JTD";
pub(crate) const PDB_STREAM: &str = "#Pdb";
/// A GUID and a stamp, with which that stream starts.
pub(crate) const PDB_ID_SIZE: usize = 20;

/// A heap flag: four bytes follow the row counts.
const EXTRA_DATA: u8 = 0x40;

impl Metadata {
    /// Reads an assembly's metadata or a portable PDB.
    pub fn read(bytes: &Pieces) -> Result<Self> {
        let mut metadata = read_root(bytes).map_err(|error| error.within("the metadata root"))?;
        let heap = |name| metadata.stream(name).map(Heap::new).unwrap_or_default();
        metadata.heaps = super::Heaps {
            strings: heap(STRINGS_STREAM),
            user_strings: heap(USER_STRINGS_STREAM),
            guids: heap(GUID_STREAM),
            blobs: heap(BLOB_STREAM),
        };
        if metadata.heaps.guids.len() % 16 != 0 {
            return Err(Error::malformed("the #GUID heap ends in the middle of a GUID"));
        }

        let counts = metadata.read_tables().map_err(|error| error.within("the metadata tables"))?;
        for &table in Table::ALL {
            metadata.check_indexes(table, &counts)?;
        }
        for &table in Table::ALL {
            if let Some((owner, column)) = table.list_owner() {
                let pointers = table.pointer_table().map(|pointers| metadata.table(pointers));
                metadata.lists[table as usize] = Ownership::read(
                    table,
                    metadata.row_count(table),
                    metadata.table(owner),
                    column,
                    pointers,
                )?;
            }
        }
        Ok(metadata)
    }

    pub(crate) fn stream(&self, name: &str) -> Option<&Pieces> {
        self.streams.iter().find(|stream| stream.name == name).map(|stream| &stream.data)
    }

    /// Returns the row counts, which for a PDB include those of its assembly.
    fn read_tables(&mut self) -> Result<RowCounts> {
        let data = self.stream(TABLES_STREAM).or(self.stream(UNCOMPRESSED_TABLES_STREAM));
        let data = data.cloned().ok_or_else(|| Error::malformed("there is no #~ stream"))?;
        let mut cursor = Cursor::new(data.head());
        let [_, _, _, _, major, minor, heap_flags, reserved] = cursor.array()?;
        let (present, sorted) = (cursor.u64()?, cursor.u64()?);
        self.header = TablesHeader { version: [major, minor], heap_flags, reserved, sorted };
        let own = read_counts(&mut cursor, present)?;
        if heap_flags & EXTRA_DATA != 0 {
            cursor.u32()?;
        }

        let mut counts = own;
        if let Some(stream) = self.stream(PDB_STREAM) {
            let mut cursor = Cursor::new(stream.head());
            cursor.take(PDB_ID_SIZE + size_of::<Token>())?;
            let present = cursor.u64()?;
            let assembly = read_counts(&mut cursor, present)?;
            counts[..Table::Document as usize]
                .copy_from_slice(&assembly[..Table::Document as usize]);
        }

        let widths = Widths {
            rows: &counts,
            heap_flags,
            all_wide: self.stream(WIDE_INDEXES_STREAM).is_some(),
        };
        let mut end = cursor.position();
        for &table in Table::ALL {
            let (rows, layout) = (own[table as usize], widths.layout(table));
            let start = end;
            end = start.saturating_add(rows as usize * layout.size);
            let packed = data.part(start..end).ok_or_else(|| {
                Error::malformed(format!(
                    "{table:?} claims {rows} rows, more than the stream holds"
                ))
            })?;
            self.tables[table as usize] = Storage::new(table, packed.joined(), rows, layout);
        }
        Ok(counts)
    }

    fn check_indexes(&self, table: Table, counts: &RowCounts) -> Result<()> {
        let (packed, layout) = self.table(table).packed();
        let last_offset = |heap: &Heap| heap.len().saturating_sub(1) as u32;
        for (index, &column) in table.columns().iter().enumerate() {
            let first_above = |limit: u32| layout.position(packed, index, |value| value > limit);
            let bad_row = match column {
                Column::U16 | Column::U32 | Column::Rva | Column::List(_) => None,
                Column::Str => first_above(last_offset(&self.heaps.strings)),
                Column::Blob => first_above(last_offset(&self.heaps.blobs)),
                Column::Guid => first_above((self.heaps.guids.len() / 16) as u32),
                Column::Index(target) => first_above(counts[target as usize]),
                Column::Coded(coded) => {
                    let mut limits = [0; 32];
                    for (limit, target) in limits.iter_mut().zip(coded.tables()) {
                        *limit = target.map_or(0, |target| counts[target as usize]);
                    }
                    let bits = coded.tag_bits();
                    layout.position(packed, index, |value| {
                        value >> bits > limits[(value & ((1 << bits) - 1)) as usize % 32]
                    })
                }
            };
            if let Some(row) = bad_row {
                return Err(Error::malformed(format!(
                    "column '{}' of {table:?} row {} points past the end of its table or heap",
                    table.column_names()[index],
                    row + 1
                )));
            }
        }
        Ok(())
    }
}

fn read_root(bytes: &Pieces) -> Result<Metadata> {
    let mut cursor = Cursor::new(bytes.head());
    if &cursor.array()? != ROOT_SIGNATURE {
        return Err(Error::malformed("the signature is not BSJB"));
    }
    cursor.take(8)?;
    let length = cursor.u32()?;
    let version = cursor.take(length as usize)?.split(|&byte| byte == 0).next().unwrap_or_default();
    let mut metadata = Metadata::new(&String::from_utf8_lossy(version));
    cursor.u16()?;
    let mut total_size = 0;
    for _ in 0..cursor.u16()? {
        let (offset, size) = (cursor.u32()? as usize, cursor.u32()? as usize);
        let name = String::from_utf8_lossy(cursor.nul_terminated()?).into_owned();
        cursor.align(4)?;
        let data = bytes.part(offset..offset.saturating_add(size));
        let data =
            data.ok_or_else(|| Error::malformed(format!("stream {name:?} runs past the end")))?;
        // Streams that share bytes would each be written out, which could multiply the file's size.
        total_size += size;
        if total_size > bytes.len() {
            return Err(Error::malformed("the streams overlap"));
        }
        metadata.streams.push(Stream { name, data });
    }
    Ok(metadata)
}

fn read_counts(cursor: &mut Cursor<'_>, present: u64) -> Result<RowCounts> {
    let mut counts = [0; Table::SLOTS];
    for (number, count) in
        counts.iter_mut().enumerate().filter(|(number, _)| present >> number & 1 != 0)
    {
        *count = cursor.u32()?;
        match Table::from_number(number as u8) {
            None => {
                return Err(Error::malformed(format!(
                    "table 0x{number:02X} is not part of the format"
                )));
            }
            Some(table) if *count > Token::MAX_ROW => {
                return Err(Error::malformed(format!(
                    "{table:?} claims {count} rows, more than a token can number"
                )));
            }
            Some(_) => {}
        }
    }
    Ok(counts)
}
