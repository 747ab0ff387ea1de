//! Writes a module: bodies and blobs stay as they are, and only their tokens follow the remap.

use std::borrow::Cow;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use weft_image::symbols::Import;
use weft_image::{Code, Contents, DataBlock, WriteOptions};
use weft_image::{Cursor, Image, Metadata, Put, Remap, metadata::BlobFormat};

use crate::signature::map_blob_tokens;
use crate::{Blob, Error, Module, NoReferences, Pieces, Result, Table, Token, code_layout};

/// The tables that blobs point into. Their rows move only when one is removed.
const TABLES_IN_BLOBS: [Table; 5] =
    [Table::TypeDef, Table::TypeRef, Table::TypeSpec, Table::StandAloneSig, Table::AssemblyRef];
/// The further tables that instructions point into.
const MEMBER_TABLES: [Table; 4] =
    [Table::Field, Table::MethodDef, Table::MemberRef, Table::MethodSpec];

/// The bytes of a module, with an empty slot for its strong name.
#[derive(Debug)]
pub struct Output<File = Vec<u8>> {
    pub assembly: File,
    /// `None` without symbols, or if they are embedded.
    pub pdb: Option<File>,
    /// From the module's ids to the tokens of `assembly`.
    pub remap: Remap,
}

impl Module {
    /// `pdb_file_name` is the name under which a separate PDB will be stored, if that is a new one.
    pub fn write(&self, pdb_file_name: Option<&str>) -> Result<Output> {
        let Output { assembly, pdb, remap } = self.write_pieces(pdb_file_name)?;
        Ok(Output { assembly: assembly.to_vec(), pdb: pdb.map(|pdb| pdb.to_vec()), remap })
    }

    /// The same, without a copy of what has not changed.
    pub fn write_pieces(&self, pdb_file_name: Option<&str>) -> Result<Output<Pieces>> {
        self.image.check_rewritable()?;
        if !self.unchecked_removals.is_empty() {
            let mut finished = self.clone();
            finished.finish_removals(&NoReferences)?;
            return finished.write_pieces(pdb_file_name);
        }
        let remap = Remap::new(self, self.symbols().map(|symbols| &symbols.metadata))?;
        let renumbers_blobs = TABLES_IN_BLOBS.iter().any(|&table| remap.moves(table));
        let mut image = Cow::Borrowed(&self.image);
        if renumbers_blobs {
            renumber_blobs(image.to_mut(), &remap)?;
        }
        if remap.moves(Table::ManifestResource) {
            image.to_mut().drop_unused_resources()?;
        }
        let contents = ModuleContents { module: self, remap: &remap };
        let code_changed = self.new_bodies.was_ever_set() || renumbers_blobs;
        let written =
            image.write(&remap, &contents, WriteOptions { pdb_file_name, code_changed })?;
        Ok(Output { assembly: written.assembly, pdb: written.pdb, remap })
    }
}

/// Whether any token in a body can differ in the written file.
pub fn renumbers_code(remap: &Remap) -> bool {
    TABLES_IN_BLOBS.iter().chain(&MEMBER_TABLES).any(|&table| remap.moves(table))
}

struct ModuleContents<'a> {
    module: &'a Module,
    remap: &'a Remap,
}

impl Contents for ModuleContents<'_> {
    fn code(&self) -> Result<Code> {
        code_layout::lay_out(self.module, self.remap)
    }

    fn field_data(&self) -> Result<Vec<DataBlock<'_>>> {
        self.module.data_blocks()
    }
}

#[inline]
pub(crate) fn renumber(remap: &Remap, token: Token) -> Result<Token> {
    let written = remap.token(token);
    if written.is_null() && !token.is_null() {
        return Err(Error::invalid_edit(format!("it uses {token}, which was removed")));
    }
    Ok(written)
}

/// Afterwards the image is good only for writing, since its rows still hold stable ids.
fn renumber_blobs(image: &mut Image, remap: &Remap) -> Result<()> {
    renumber_blobs_of(&mut image.metadata, remap)?;
    image.metadata.drop_unused_heap_entries();
    image.symbols.iter_mut().try_for_each(|it| renumber_blobs_of(&mut it.metadata, remap))
}

fn renumber_blobs_of(metadata: &mut Metadata, remap: &Remap) -> Result<()> {
    for &table in Table::ALL {
        let Some((column, format)) = table.formatted_blob() else { continue };
        // Many rows share a blob.
        let mut renumbered = FxHashMap::default();
        for row in remap.order(table) {
            let old = metadata.cell(table, row, column);
            let new = match renumbered.entry(old) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(unknown) => {
                    let blob = metadata.blob(Blob(old));
                    let written = renumber_blob(format, blob, remap).map_err(|error| {
                        error.within(format_args!("row {}", Token::new(table, row)))
                    })?;
                    *unknown.insert(if written == blob {
                        old
                    } else {
                        metadata.add_blob(&written).0
                    })
                }
            };
            metadata.set_cell(table, row, column, new);
        }
    }
    Ok(())
}

fn renumber_blob(format: BlobFormat, blob: &[u8], remap: &Remap) -> Result<Vec<u8>> {
    match format {
        _ if blob.is_empty() => Ok(Vec::new()),
        BlobFormat::SequencePoints => {
            let (mut cursor, mut written) = (Cursor::new(blob), Vec::new());
            let locals = Token::new(Table::StandAloneSig, cursor.compressed()? & Token::MAX_ROW);
            written.put_compressed(remap.token(locals).row());
            written.extend_from_slice(cursor.rest());
            Ok(written)
        }
        // A `using` of something that was removed goes with it.
        BlobFormat::Imports => {
            let mut imports = Import::decode_all(blob)?;
            imports.iter_mut().for_each(|it| it.target = it.target.map(|it| remap.token(it)));
            imports.retain(|import| !import.target.is_some_and(Token::is_null));
            Ok(Import::encode_all(&imports))
        }
        _ => map_blob_tokens(format, blob, &mut |token| renumber(remap, token)),
    }
}
