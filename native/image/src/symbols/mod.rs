//! The portable PDB.

mod async_steps;
mod compact;
mod imports;
mod sequence_points;

use std::borrow::Cow;

pub use async_steps::{AsyncSteps, Await};
pub use imports::Import;
pub use sequence_points::{SequencePoint, SourceSpan, encode_sequence_points};
use sha2::{Digest, Sha256};

use crate::{
    Blob, Cursor, CustomDebugInformationId, DocumentId, Error, ErrorKind, Metadata, Pieces, Put,
    Remap, Result, Table, Token,
    content_id::ContentId,
    metadata::{PDB_ID_SIZE, PDB_STREAM},
    pe::CodeView,
    rows,
};

/// The kinds of custom debug information that Weft reads, as their GUIDs stand in the heap.
pub mod kind {
    const fn guid(a: u32, b: u16, c: u16, d: u64) -> [u8; 16] {
        ((a as u128) | (b as u128) << 32 | (c as u128) << 48 | (d.swap_bytes() as u128) << 64)
            .to_le_bytes()
    }

    pub const ASYNC_STEPS: [u8; 16] = guid(0x54FD_2AC5, 0xE925, 0x401A, 0x9C2A_F94F_1710_72F8);
    pub const HOISTED_SCOPES: [u8; 16] = guid(0x6DA9_A61E, 0xF8C7, 0x4874, 0xBE62_68BC_5630_DF71);
    pub const TYPE_DOCUMENTS: [u8; 16] = guid(0x932E_74BC, 0xDBA9, 0x4478, 0x8D46_0F32_A7BA_B3D3);
    pub const SOURCE_LINK: [u8; 16] = guid(0xCC11_0556, 0xA091, 0x4D38, 0x9FEC_25AB_9A35_1A6A);
    pub const EMBEDDED_SOURCE: [u8; 16] = guid(0x0E8A_571B, 0x6926, 0x466E, 0xB4AD_8AB0_4611_F5FE);
}

/// The blob heap is built anew once more than one part in so many is of no use.
const TOLERATED_WASTE: usize = 8;

/// Debug tables, whose indexes into the assembly are its stable ids.
#[derive(Debug, Clone)]
pub struct Symbols {
    pub metadata: Metadata,
    /// Where a debugger starts, which for an async `Main` is not the runtime's entry point.
    pub entry_point: Token,
    pub is_embedded: bool,
    /// The size of the sequence points that have been replaced.
    pub(crate) replaced_size: usize,
}

pub(crate) struct WrittenPdb {
    pub bytes: Pieces,
    pub id: ContentId,
    pub checksum: [u8; 32],
}

impl Default for Symbols {
    fn default() -> Self {
        Self {
            metadata: Metadata::new("PDB v1.0"),
            entry_point: Token::NULL,
            is_embedded: false,
            replaced_size: 0,
        }
    }
}

impl Symbols {
    pub(crate) fn read(
        bytes: &Pieces,
        assembly: &Metadata,
        expected: Option<&CodeView>,
    ) -> Result<Self> {
        let metadata = Metadata::read(bytes)?;
        let stream = metadata
            .stream(PDB_STREAM)
            .ok_or_else(|| Error::malformed("there is no #Pdb stream"))?;
        let mut cursor = Cursor::new(stream.head());
        let (guid, stamp, entry_point) = (cursor.array()?, cursor.u32()?, Token(cursor.u32()?));
        if expected.is_some_and(|view| (view.guid, view.stamp) != (guid, stamp)) {
            return Err(Error::new(
                ErrorKind::PdbMismatch,
                "it belongs to another build of the assembly",
            ));
        }

        let methods = assembly.row_count(Table::MethodDef);
        let described = metadata.row_count(Table::MethodDebugInformation);
        if described > methods {
            return Err(Error::malformed(format!(
                "it describes {described} methods, but the assembly has {methods}"
            )));
        }
        for &table in Table::ALL.iter().filter(|table| table.is_debug()) {
            if let Some(token) = metadata.targets(table).find(|&token| !is_known(token, assembly)) {
                return Err(Error::malformed(format!(
                    "its {table:?} table names {token}, which the assembly lacks"
                )));
            }
        }
        Ok(Self { metadata, entry_point, is_embedded: false, replaced_size: 0 })
    }

    /// The custom debug information of one kind on `parent`.
    pub fn custom(
        &self,
        parent: impl Into<Token>,
        kind: [u8; 16],
    ) -> Option<(CustomDebugInformationId, &[u8])> {
        let mut rows = self.metadata.rows_about::<rows::CustomDebugInformation>(parent);
        rows.find(|(_, row)| self.metadata.guid(row.kind) == kind)
            .map(|(id, row)| (id, self.metadata.blob(row.value)))
    }

    /// Replaces, adds or, given `None`, removes the custom debug information of one kind on `parent`.
    pub fn set_custom(&mut self, parent: impl Into<Token>, kind: [u8; 16], value: Option<&[u8]>) {
        let parent = parent.into();
        let existing = self.custom(parent, kind).map(|(id, _)| id);
        match (existing, value.map(|value| self.metadata.add_blob(value))) {
            (Some(id), Some(value)) => self.metadata.update(id, |row| row.value = value),
            (Some(id), None) => self.metadata.remove(id),
            (None, Some(value)) => {
                let kind = self.metadata.add_guid(kind);
                self.metadata.add(rows::CustomDebugInformation { parent, kind, value });
            }
            (None, None) => {}
        }
    }

    /// A document's path, which the file stores in parts.
    pub fn document_name(&self, document: DocumentId) -> Result<String> {
        let mut cursor = Cursor::new(self.metadata.blob(self.metadata.get(document).name));
        let separator = cursor.u8()?;
        let mut name = Vec::new();
        while !cursor.is_empty() && name.len() <= usize::from(u16::MAX) {
            if cursor.position() > 1 && separator != 0 {
                name.push(separator);
            }
            name.extend_from_slice(self.metadata.blob(Blob(cursor.compressed()?)));
        }
        Ok(String::from_utf8_lossy(&name).into_owned())
    }

    pub(crate) fn write(&self, remap: &Remap) -> Result<WrittenPdb> {
        let mut stream = vec![0; PDB_ID_SIZE];
        stream.put_u32(remap.token(self.entry_point).0);
        let counts = &remap.counts()[..Table::Document as usize];
        stream
            .put_u64(counts.iter().rev().fold(0, |mask, &count| mask << 1 | u64::from(count > 0)));
        counts.iter().filter(|&&count| count > 0).for_each(|&count| stream.put_u32(count));

        let mut metadata = self.with_methods_renumbered(remap)?;
        if self.replaced_size > metadata.blobs_size() / TOLERATED_WASTE
            && let Ok(compact) = compact::without_unused_blobs(&metadata)
        {
            metadata = Cow::Owned(compact);
        }
        let mut bytes = Pieces::default();
        let offsets = metadata.write(&mut bytes, remap, Some(stream), &|_, _| 0)?;
        let checksum = bytes.iter().fold(Sha256::new(), Sha256::chain_update).finalize().into();
        let id = ContentId::from_hash(&checksum);
        bytes.overwrite(offsets.pdb, &[&id.guid[..], &id.stamp.to_le_bytes()].concat());
        Ok(WrittenPdb { bytes, id, checksum })
    }

    /// Async stepping data is the one blob that holds the number of a method.
    fn with_methods_renumbered(&self, remap: &Remap) -> Result<Cow<'_, Metadata>> {
        let mut metadata = Cow::Borrowed(&self.metadata);
        if !remap.moves(Table::MethodDef) {
            return Ok(metadata);
        }
        for (id, row) in self.metadata.rows::<rows::CustomDebugInformation>() {
            if self.metadata.guid(row.kind) == kind::ASYNC_STEPS {
                let mut steps = AsyncSteps::decode(self.metadata.blob(row.value))?;
                steps
                    .awaits
                    .iter_mut()
                    .for_each(|step| step.resume_method = remap.id(step.resume_method));
                let value = metadata.to_mut().add_blob(&steps.encode());
                metadata.to_mut().update(id, |row| row.value = value);
            }
        }
        Ok(metadata)
    }
}

fn is_known(token: Token, assembly: &Metadata) -> bool {
    token.table().is_none_or(|table| table.is_debug() || assembly.contains(token))
}
