//! Builds a PDB's blob heap anew, without what edits have replaced.

use super::Import;
use crate::metadata::{BlobFormat, Column, Heaps};
use crate::{Blob, Cursor, Metadata, Put, Result, Table, Token};

/// Fails for a blob that cannot be read, and whose offsets of other blobs can therefore not follow.
pub(super) fn without_unused_blobs(symbols: &Metadata) -> Result<Metadata> {
    let mut compact = symbols.without_blobs();
    for &table in Table::ALL.iter().filter(|table| table.is_debug()) {
        let columns = table.columns().iter().zip(table.blob_formats()).enumerate();
        for (column, (_, &format)) in columns.filter(|(_, (kind, _))| **kind == Column::Blob) {
            for row in 1..=symbols.row_count(table) {
                let moved = match symbols.contains(Token::new(table, row)) {
                    true => {
                        let blob = symbols.blob(Blob(symbols.cell(table, row, column)));
                        move_blob(blob, format, symbols, &mut compact)?
                    }
                    false => Blob(0),
                };
                compact.set_cell(table, row, column, moved.0);
            }
        }
    }
    Ok(compact)
}

fn move_blob(blob: &[u8], format: BlobFormat, old: &Heaps, new: &mut Heaps) -> Result<Blob> {
    Ok(match format {
        BlobFormat::DocumentName => {
            let mut cursor = Cursor::new(blob);
            let mut name = vec![cursor.u8()?];
            while !cursor.is_empty() {
                name.put_compressed(new.add_blob(old.blob(Blob(cursor.compressed()?))).0);
            }
            new.add_blob(&name)
        }
        BlobFormat::Imports => {
            let mut imports = Import::decode_all(blob)?;
            for text in imports.iter_mut().flat_map(|it| [&mut it.alias, &mut it.namespace]) {
                *text = text.map(|text| new.add_blob(old.blob(text)));
            }
            new.add_blob(&Import::encode_all(&imports))
        }
        _ => new.add_blob(blob),
    })
}
