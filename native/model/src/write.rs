//! Writes a module: bodies are copied, and only their tokens follow the remap.

use rustc_hash::FxHashMap;
use weft_image::pe::{Contents, DataBlock, WriteOptions};
use weft_image::{Put, Remap};

use crate::il::{Operand, RawBody};
use crate::{Error, MethodId, Module, Result, Table};

/// The bytes of a module, with an empty slot for its strong name.
#[derive(Debug)]
pub struct Output {
    pub assembly: Vec<u8>,
    /// `None` without symbols, or if they are embedded.
    pub pdb: Option<Vec<u8>>,
    /// From the module's ids to the tokens of `assembly`.
    pub remap: Remap,
}

impl Module {
    /// `pdb_file_name` is the name under which a separate PDB will be stored, if that is a new one.
    pub fn write(&self, pdb_file_name: Option<&str>) -> Result<Output> {
        self.image.check_rewritable()?;
        let remap = Remap::new(self, self.symbols().map(|symbols| &symbols.metadata))?;
        let operand_tables = [Table::Field, Table::MethodDef, Table::MemberRef, Table::MethodSpec];
        let mut contents = ModuleContents {
            module: self,
            remap: operand_tables.iter().any(|&table| remap.moves(table)).then_some(&remap),
            copied: FxHashMap::default(),
        };
        let new = self.changed_methods().count();
        contents.copied.reserve((self.row_count(Table::MethodDef) as usize).saturating_sub(new));
        let options = WriteOptions { pdb_file_name, code_changed: self.new_bodies.was_ever_set() };
        let written = self.image.write(&remap, &mut contents, options)?;
        Ok(Output { assembly: written.assembly, pdb: written.pdb, remap })
    }
}

struct ModuleContents<'a> {
    module: &'a Module,
    /// `None` if no token in IL changes.
    remap: Option<&'a Remap>,
    /// Where each original body went, since methods can share one.
    copied: FxHashMap<u32, usize>,
}

impl Contents for ModuleContents<'_> {
    fn bodies_size(&self) -> usize {
        self.module.new_bodies.size()
    }

    fn write_body(&mut self, method: MethodId, section: &mut Vec<u8>) -> Result<Option<usize>> {
        let module = self.module;
        let rva = module.new_bodies.get(method).is_none().then(|| module.get(method).rva);
        if let Some(&offset) = rva.and_then(|rva| self.copied.get(&rva)) {
            return Ok(Some(offset));
        }
        if rva.is_some_and(|rva| rva != 0) && !module.has_body(method) {
            let name = module.method_name(method);
            return Err(Error::unsupported(format!(
                "{name} is native code, which cannot be moved"
            )));
        }
        let Some(body) = module.raw_body(method)? else { return Ok(None) };

        if body.is_fat() {
            section.pad_to(4);
        }
        let offset = section.len();
        section.extend_from_slice(body.bytes);
        if let Some(remap) = self.remap {
            renumber(&body, remap, &mut section[offset + body.header_size..])
                .map_err(|error| error.within(module.method_name(method)))?;
        }
        self.copied.extend(rva.map(|rva| (rva, offset)));
        Ok(Some(offset))
    }

    fn field_data(&self) -> Result<Vec<DataBlock<'_>>> {
        self.module.data_blocks()
    }
}

/// Locals and handlers name only types and signatures, which never move.
fn renumber(body: &RawBody<'_>, remap: &Remap, code: &mut [u8]) -> Result<()> {
    for decoded in body.instructions() {
        let decoded = decoded?;
        if let Operand::Token(token) = decoded.instruction.operand {
            let written = remap.token(token);
            if written.is_null() && !token.is_null() {
                return Err(Error::invalid_edit(format!(
                    "IL_{:04x} uses {token}, which was removed",
                    decoded.offset
                )));
            }
            let end = decoded.end as usize;
            code[end - 4..end].copy_from_slice(&written.0.to_le_bytes());
        }
    }
    Ok(())
}
