//! Copies what the symbols say of a definition.

use weft_image::symbols::{AsyncSteps, Import, Symbols, kind};
use weft_image::{Cursor, Put};

use super::{Cloner, Result};
use crate::{Blob, DocumentId, Home, Id, MethodId, Module, StandAloneSigId, Table, Token, rows};

impl Cloner<'_> {
    /// A row that needs what the target cannot name is left out: symbols must not fail a copy.
    pub(super) fn fill_symbol(
        &mut self,
        target: &mut Module,
        table: Table,
        original: Token,
        copy: Token,
    ) -> Result<()> {
        self.is_in_symbols = true;
        let filled = self.fill_cells(target, table, original, copy);
        self.is_in_symbols = false;
        let is_left_out = match table {
            Table::LocalConstant => filled.is_err(),
            // A method starts one state machine at most.
            Table::StateMachineMethod => {
                let is_shared = self.source == Home::Own
                    && target.mentions(copy)? == target.mentions(original)?;
                filled.is_err() || is_shared
            }
            _ => return filled,
        };
        if is_left_out {
            target.remove(copy);
        }
        Ok(())
    }

    pub(super) fn copy_sequence_points(
        &mut self,
        target: &mut Module,
        original: MethodId,
        copy: MethodId,
        locals: StandAloneSigId,
    ) -> Result<()> {
        let symbols = self.source(target).symbols().filter(|_| target.symbols().is_some());
        let Some(symbols) = symbols else { return Ok(()) };
        let mut points = symbols.sequence_points(original)?;
        for point in &mut points {
            point.span.document = Id::new(self.map(target, point.span.document.token())?.row());
        }
        if let Some(symbols) = &mut target.image.symbols {
            symbols.set_sequence_points(copy, locals, &points);
        }
        Ok(())
    }

    /// One that the target has is used again, unless its checksum differs.
    pub(super) fn document(&mut self, target: &mut Module, original: DocumentId) -> Result<Token> {
        let key = |symbols: &Symbols, id: DocumentId| {
            let checksum = symbols.metadata.blob(symbols.metadata.get(id).hash);
            Some((symbols.document_name(id).ok()?, checksum.to_vec()))
        };
        let wanted = self.source(target).symbols().and_then(|symbols| key(symbols, original));
        let known = self.documents.get_or_insert_with(|| {
            let all = target.symbols().into_iter().flat_map(|symbols| {
                symbols.metadata.ids().filter_map(move |id| Some((key(symbols, id)?, id)))
            });
            all.collect()
        });
        match wanted.and_then(|it| known.get(&it)) {
            Some(id) => Ok(id.token()),
            None => self.declare(target, original, None),
        }
    }

    /// A separator, and then the blob of each part.
    pub(super) fn document_name(&self, target: &mut Module, blob: &[u8]) -> Result<Vec<u8>> {
        let mut cursor = Cursor::new(blob);
        let mut name = vec![cursor.u8()?];
        while !cursor.is_empty() {
            name.put_compressed(self.symbol_blob(target, Blob(cursor.compressed()?)).0);
        }
        Ok(name)
    }

    pub(super) fn imports(&mut self, target: &mut Module, blob: &[u8]) -> Result<Vec<u8>> {
        let mut imports = Import::decode_all(blob)?;
        imports.retain_mut(|import| {
            import.alias = import.alias.map(|it| self.symbol_blob(target, it));
            import.namespace = import.namespace.map(|it| self.symbol_blob(target, it));
            import.target = import.target.map(|it| self.map(target, it).unwrap_or_default());
            import.target.is_none_or(|it| it.table().is_some_and(|table| table != Table::Module))
        });
        Ok(Import::encode_all(&imports))
    }

    /// Two kinds hold row numbers.
    pub(super) fn custom_information(
        &mut self,
        target: &mut Module,
        original: Token,
        blob: Vec<u8>,
    ) -> Result<Vec<u8>> {
        let id: Id<rows::CustomDebugInformation> = Id::new(original.row());
        let pdb = self.source(target).symbols().map(|symbols| &symbols.metadata);
        match pdb.map(|pdb| pdb.guid(pdb.get(id).kind)) {
            Some(kind::ASYNC_STEPS) => {
                let mut steps = AsyncSteps::decode(&blob)?;
                for step in &mut steps.awaits {
                    step.resume_method =
                        Id::new(self.map(target, step.resume_method.token())?.row());
                }
                Ok(steps.encode())
            }
            Some(kind::TYPE_DOCUMENTS) => {
                let (mut cursor, mut documents) = (Cursor::new(&blob), Vec::new());
                while !cursor.is_empty() {
                    let document = DocumentId::new(cursor.compressed()? & Token::MAX_ROW);
                    documents.put_compressed(self.map(target, document.token())?.row());
                }
                Ok(documents)
            }
            _ => Ok(blob),
        }
    }

    fn symbol_blob(&self, target: &mut Module, original: Blob) -> Blob {
        let Home::Foreign(source) = self.source else { return original };
        let both = source.symbols().zip(target.image.symbols.as_mut());
        both.map_or(Blob(0), |(from, to)| to.metadata.add_blob(from.metadata.blob(original)))
    }
}
