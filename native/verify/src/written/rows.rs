//! Compares the written rows with those that they were written for.

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use weft_image::metadata::{BlobFormat, Column};
use weft_image::{Cursor, Metadata};
use weft_model::signature::{MethodSig, TypeSig, convention};
use weft_model::{Blob, Module, Result, Str, Table, Token};

use super::Comparison;
use crate::finding::Problem;
use crate::{Extent, Finding, codes};

/// When one of these loses a row, blobs are written anew, and the heaps with them.
const TABLES_IN_BLOBS: [Table; 5] =
    [Table::TypeDef, Table::TypeRef, Table::TypeSpec, Table::StandAloneSig, Table::AssemblyRef];

fn holder(module: &Module, table: Table) -> Option<&Metadata> {
    if table.is_debug() { module.symbols().map(|it| &it.metadata) } else { Some(module) }
}

impl Comparison<'_> {
    /// Finds the first cell that was written wrongly.
    pub fn compare_table(&self, table: Table) -> Option<Finding> {
        let (edited, written) = (holder(self.edited, table)?, holder(self.written, table)?);
        let compare =
            |column| Some((self.compare_column([edited, written], table, column)?, column));
        let columns = (0..table.columns().len()).into_par_iter();
        let (row, column) = columns.find_map_first(compare)?;
        let token = Token::new(table, row);
        let text =
            format!("the '{}' of row {token} was written wrongly", table.column_names()[column]);
        Some(Finding::new(self.edited, token, Problem::new(codes::BAD_DECLARATION, text)))
    }

    fn compare_column(
        &self,
        [edited, written]: [&Metadata; 2],
        table: Table,
        column: usize,
    ) -> Option<u32> {
        let remap = self.remap;
        let (kind, format) = (table.columns()[column], table.blob_formats()[column]);
        let has_new_heaps = TABLES_IN_BLOBS.iter().any(|&it| remap.moves(it));
        let can_differ = match kind {
            // The writer gives these their values.
            Column::Rva | Column::Guid => return None,
            Column::U32 if table == Table::ManifestResource => return None,
            Column::Blob if format == BlobFormat::CustomDebugInformation => return None,
            Column::Str | Column::Blob => has_new_heaps,
            Column::List(child) => remap.moves(child),
            _ => Table::ALL.iter().any(|&it| remap.moves(it) && kind.can_point_at(it)),
        };
        if !(can_differ || remap.moves(table) || self.extent == Extent::All) {
            return None;
        }

        // The writer can also compact the heaps of the symbols.
        let by_content = has_new_heaps || table.is_debug();
        let cells = |old, new| (edited.cell(table, old, column), written.cell(table, new, column));
        match kind {
            Column::Index(_) | Column::Coded(_) => self.first_unlike(table, |old, new| {
                remap.stable_token(written.target(table, new, column))
                    == edited.target(table, old, column)
            }),
            Column::List(child) => {
                let mut listed = Vec::new();
                self.first_unlike(table, |old, new| {
                    listed.clear();
                    let all = written.tokens_under(child, Token::new(table, new));
                    all.for_each(|it| listed.push(remap.stable_token(it)));
                    let (mut rest, mut is_same) = (listed.iter(), true);
                    let all = edited.tokens_under(child, Token::new(table, old));
                    all.filter(|&it| !remap.token(it).is_null())
                        .for_each(|it| is_same &= rest.next() == Some(&it));
                    is_same && rest.next().is_none()
                })
            }
            Column::Str if by_content => self.first_unlike(table, |old, new| {
                let (old, new) = cells(old, new);
                edited.string_bytes(Str(old)) == written.string_bytes(Str(new))
            }),
            Column::Blob if by_content => {
                // Many rows share a signature, and decoding it is dear.
                let is_signature = matches!(format, BlobFormat::Signature | BlobFormat::Type);
                let mut seen = FxHashSet::default();
                self.first_unlike(table, |old, new| {
                    let (old, new) = cells(old, new);
                    is_signature && !seen.insert((old, new))
                        || self.is_same_blob(
                            format,
                            edited.blob(Blob(old)),
                            written.blob(Blob(new)),
                        )
                })
            }
            _ => self.first_unlike(table, |old, new| {
                let (old, new) = cells(old, new);
                old == new
            }),
        }
    }

    /// `is_same` gets each row's stable and written number.
    #[inline]
    fn first_unlike(&self, table: Table, mut is_same: impl FnMut(u32, u32) -> bool) -> Option<u32> {
        self.remap.order(table).zip(1..).find(|&(old, new)| !is_same(old, new)).map(|(old, _)| old)
    }

    fn is_same_blob(&self, format: BlobFormat, edited: &[u8], written: &[u8]) -> bool {
        let is_same_type = |(old, new): (&TypeSig, &TypeSig)| {
            old.equals_by(new, &|old, new| self.maps_back(new, old))
        };
        match format {
            BlobFormat::Signature | BlobFormat::Type => {
                match (types_in(format, edited), types_in(format, written)) {
                    (Ok(old), Ok(new)) => {
                        old.len() == new.len() && old.iter().zip(&new).all(is_same_type)
                    }
                    _ => edited == written,
                }
            }
            // They start with the row of the locals.
            BlobFormat::SequencePoints => {
                let [mut old, mut new] = [edited, written].map(Cursor::new);
                old.compressed().is_ok() == new.compressed().is_ok() && old.rest() == new.rest()
            }
            // No code depends on these.
            BlobFormat::LocalConstant | BlobFormat::Imports | BlobFormat::DocumentName => true,
            _ => edited == written,
        }
    }
}

fn types_in(format: BlobFormat, blob: &[u8]) -> Result<Vec<TypeSig>> {
    Ok(match blob.first().copied() {
        _ if format == BlobFormat::Type => vec![TypeSig::decode(blob)?],
        Some(convention::LOCALS) => TypeSig::decode_locals(blob)?,
        Some(convention::INSTANTIATION) => TypeSig::decode_instantiation(blob)?,
        Some(convention::FIELD) => vec![TypeSig::decode_field(blob)?],
        _ => vec![TypeSig::FunctionPointer(Box::new(MethodSig::decode(blob)?))],
    })
}
