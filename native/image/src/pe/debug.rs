//! The debug directory, which ties an image to its symbols.

use std::io::{Read, Write};

use bytes::Bytes;
use flate2::{Compression, read::DeflateDecoder, write::DeflateEncoder};
use object::{LittleEndian as LE, pe};

use super::Layout;
use crate::{Cursor, Error, Pieces, Put, Result, content_id::ContentId, limits};

/// The versions of a CodeView entry that points at a portable PDB.
const PORTABLE_VERSION: (u16, u16) = (0x0100, 0x504D);
const CODE_VIEW_SIGNATURE: &[u8; 4] = b"RSDS";
const EMBEDDED_SIGNATURE: &[u8; 4] = b"MPDB";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct DebugKind(pub u32);

impl DebugKind {
    pub const CODE_VIEW: Self = Self(2);
    pub const REPRODUCIBLE: Self = Self(16);
    pub const EMBEDDED_PDB: Self = Self(17);
    pub const PDB_CHECKSUM: Self = Self(19);
    pub const PERF_MAP: Self = Self(21);
}

#[derive(Debug, Clone)]
pub struct DebugEntry {
    pub kind: DebugKind,
    pub stamp: u32,
    pub version: (u16, u16),
    pub data: Bytes,
}

/// The name and identity of the PDB that the compiler wrote.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CodeView {
    pub path: String,
    pub guid: [u8; 16],
    pub stamp: u32,
    /// Otherwise it is a Windows PDB.
    pub is_portable: bool,
}

impl CodeView {
    /// The last part of the path, under which runtimes look for the PDB beside the assembly.
    pub fn file_name(&self) -> &str {
        self.path.rsplit(['/', '\\']).next().unwrap_or_default()
    }
}

impl DebugEntry {
    pub(crate) fn read_all(file: &Pieces, layout: &Layout) -> Result<Vec<Self>> {
        let directory = layout.directories[pe::IMAGE_DIRECTORY_ENTRY_DEBUG];
        if directory.size == 0 {
            return Ok(Vec::new());
        }
        let damaged = || Error::malformed("the debug directory points outside the file");
        let table = layout.range(directory).and_then(|range| file.part(range));
        let table = table.ok_or_else(damaged)?.joined();
        let count = table.len() / size_of::<pe::ImageDebugDirectory>();
        let (entries, _) = object::slice_from_bytes::<pe::ImageDebugDirectory>(&table, count)
            .map_err(|()| damaged())?;
        // Entries that share bytes would each be written out, so together they must fit the file too.
        let mut unclaimed = file.len();
        entries
            .iter()
            .map(|entry| {
                let size = entry.size_of_data.get(LE) as usize;
                unclaimed = unclaimed.checked_sub(size).ok_or_else(damaged)?;
                let start = entry.pointer_to_raw_data.get(LE) as usize;
                let data = file.part(start..start.saturating_add(size));
                Ok(Self {
                    kind: DebugKind(entry.typ.get(LE).0),
                    stamp: entry.time_date_stamp.get(LE),
                    version: (entry.major_version.get(LE), entry.minor_version.get(LE)),
                    data: data.ok_or_else(damaged)?.joined(),
                })
            })
            .collect()
    }

    pub fn code_view(&self) -> Option<CodeView> {
        let data = self
            .data
            .strip_prefix(CODE_VIEW_SIGNATURE)
            .filter(|_| self.kind == DebugKind::CODE_VIEW)?;
        let mut cursor = Cursor::new(data);
        let (guid, _age) = (cursor.array().ok()?, cursor.u32().ok()?);
        let path = String::from_utf8_lossy(cursor.nul_terminated().ok()?).into_owned();
        Some(CodeView {
            path,
            guid,
            stamp: self.stamp,
            is_portable: self.version.1 == PORTABLE_VERSION.1,
        })
    }

    /// Whether the entry describes ReadyToRun code rather than the IL.
    pub(crate) fn is_about_native_code(&self) -> bool {
        self.kind == DebugKind::PERF_MAP
            || self.code_view().is_some_and(|view| view.path.ends_with(".ni.pdb"))
    }

    pub(crate) fn is_about_symbols(&self) -> bool {
        matches!(
            self.kind,
            DebugKind::CODE_VIEW | DebugKind::PDB_CHECKSUM | DebugKind::EMBEDDED_PDB
        )
    }

    pub(crate) fn inflate_pdb(&self) -> Result<Bytes> {
        let damaged = || Error::malformed("the embedded PDB is damaged");
        let mut cursor =
            Cursor::new(self.data.strip_prefix(EMBEDDED_SIGNATURE).ok_or_else(damaged)?);
        let size = cursor.u32().map_err(|_| damaged())?;
        if size > limits::INFLATED_PDB_SIZE {
            return Err(Error::limit(format!(
                "the embedded PDB claims {size} bytes, and the limit is {}",
                limits::INFLATED_PDB_SIZE
            )));
        }
        // The buffer grows with what really inflates, not with what is claimed.
        let mut pdb = Vec::new();
        DeflateDecoder::new(cursor.rest())
            .take(u64::from(size) + 1)
            .read_to_end(&mut pdb)
            .map_err(|_| damaged())?;
        if pdb.len() == size as usize { Ok(pdb.into()) } else { Err(damaged()) }
    }

    pub(crate) fn for_pdb(path: &str, id: ContentId) -> Self {
        let data = [CODE_VIEW_SIGNATURE, &id.guid[..], &1u32.to_le_bytes(), path.as_bytes(), &[0]]
            .concat();
        Self {
            kind: DebugKind::CODE_VIEW,
            stamp: id.stamp,
            version: PORTABLE_VERSION,
            data: data.into(),
        }
    }

    pub(crate) fn for_checksum(sha256: &[u8; 32]) -> Self {
        let data = [&b"SHA256\0"[..], sha256].concat();
        Self { kind: DebugKind::PDB_CHECKSUM, stamp: 0, version: (1, 0), data: data.into() }
    }

    pub(crate) fn for_embedded(pdb: &Pieces) -> Result<Self> {
        let mut data = EMBEDDED_SIGNATURE.to_vec();
        data.put_u32(pdb.len() as u32);
        let mut encoder = DeflateEncoder::new(data, Compression::new(3));
        let data = pdb
            .iter()
            .try_for_each(|piece| encoder.write_all(piece))
            .and_then(|()| encoder.finish());
        let data =
            data.map_err(|error| Error::limit(format!("the PDB cannot be compressed: {error}")))?;
        Ok(Self {
            kind: DebugKind::EMBEDDED_PDB,
            stamp: 0,
            version: (0x0100, 0x0100),
            data: data.into(),
        })
    }

    pub(crate) fn reproducible() -> Self {
        Self { kind: DebugKind::REPRODUCIBLE, stamp: 0, version: (0, 0), data: Bytes::new() }
    }

    /// Appends the directory and its data to a section that starts at `rva` and `file_offset`.
    /// Returns the size of the directory alone.
    pub(crate) fn write_all(
        entries: &[Self],
        section: &mut Vec<u8>,
        rva: u32,
        file_offset: u32,
    ) -> u32 {
        let table_size = entries.len() * size_of::<pe::ImageDebugDirectory>();
        let mut position = (section.len() + table_size) as u32;
        for entry in entries {
            let at = |base: u32| if entry.data.is_empty() { 0 } else { base + position };
            section.extend_from_slice(object::bytes_of(&pe::ImageDebugDirectory {
                characteristics: 0.into(),
                time_date_stamp: entry.stamp.into(),
                major_version: entry.version.0.into(),
                minor_version: entry.version.1.into(),
                typ: pe::DebugType(entry.kind.0).into(),
                size_of_data: (entry.data.len() as u32).into(),
                address_of_raw_data: at(rva).into(),
                pointer_to_raw_data: at(file_offset).into(),
            }));
            position += entry.data.len().next_multiple_of(4) as u32;
        }
        for entry in entries {
            section.extend_from_slice(&entry.data);
            section.pad_to(4);
        }
        table_size as u32
    }
}
