//! Fills in a copy: the cells that point somewhere, and the body or data behind it.

use weft_image::metadata::{BlobFormat, Column};

use super::{Cloner, Result};
use crate::il::{RawBody, as_literal, literal_token};
use crate::parts::index_cell;
use crate::signature::{TypeSig, map_blob_tokens, map_blob_types};
use crate::{Blob, Error, Home, Id, MethodId, Module, Table, Token, rows};

impl Cloner<'_> {
    pub(super) fn fill(&mut self, target: &mut Module, original: Token, copy: Token) -> Result<()> {
        let table = self.table_of(target, original)?;
        if table.is_debug() {
            return self.fill_symbol(target, table, original, copy);
        }
        self.fill_cells(target, table, original, copy)?;
        let source = self.source(target);
        if let Some(method) = original.id().filter(|_| !self.options.omit_bodies) {
            self.copy_body(target, method, Id::new(copy.row()))?;
        } else if let Some(row) = original.id::<rows::FieldRva>().map(|id| source.get(id)) {
            let is_mapped = row.rva != 0 || source.new_field_data.contains_key(&row.field);
            if is_mapped && let Some(data) = source.field_data(row.field)?.map(<[u8]>::to_vec) {
                let field = target.get::<rows::FieldRva>(Id::new(copy.row())).field;
                target.new_field_data.insert(field, data);
            }
        } else if let Some(row) = original.id::<rows::ManifestResource>().map(|id| source.get(id))
            && let (true, Home::Foreign(source)) = (row.implementation.is_null(), self.source)
        {
            let offset =
                target.image.add_managed_resource(source.image.managed_resource(row.offset)?)?;
            target.update(Id::new(copy.row()), |row: &mut rows::ManifestResource| {
                row.offset = offset
            });
        }
        Ok(())
    }

    pub(super) fn fill_cells(
        &mut self,
        target: &mut Module,
        table: Table,
        original: Token,
        copy: Token,
    ) -> Result<()> {
        for (column, kind) in table.columns().iter().enumerate() {
            let cell = match kind {
                Column::Index(_) | Column::Coded(_) if table.key().column() != Some(column) => {
                    self.index(target, table, original, column)?
                }
                Column::Blob if table.blob_formats()[column] != BlobFormat::Plain => {
                    self.blob_cell(target, table, original, column)?.0
                }
                _ => continue,
            };
            target.set_cell(table, copy.row(), column, cell);
        }
        Ok(())
    }

    /// The cell that points at the counterpart of what the original's points at.
    pub(super) fn index(
        &mut self,
        target: &mut Module,
        table: Table,
        original: Token,
        column: usize,
    ) -> Result<u32> {
        let holder = self.source(target).holder(table);
        let used = holder.map_or(Token::NULL, |it| it.target(table, original.row(), column));
        let counterpart = self.map(target, used)?;
        index_cell(table.columns()[column], counterpart)
            .ok_or_else(|| self.not_copied(target, used))
    }

    /// Many rows share a blob, which is mapped once.
    fn blob_cell(
        &mut self,
        target: &mut Module,
        table: Table,
        original: Token,
        column: usize,
    ) -> Result<Blob> {
        let source = self.source(target);
        let attribute = original.id::<rows::CustomAttribute>().map(|id| source.get(id));
        let key = (!table.is_debug()).then(|| {
            let blob = Blob(source.cell(table, original.row(), column));
            (table, blob, attribute.map_or(Token::NULL, |it| it.constructor))
        });
        if let Some(&known) = key.and_then(|it| self.blobs.get(&it)) {
            return Ok(known);
        }
        let blob = self.blob(target, table, original, column)?;
        let cell = target.holder_mut(table).map_or(Blob(0), |it| it.add_blob(&blob));
        self.blobs.extend(key.map(|it| (it, cell)));
        Ok(cell)
    }

    /// The original's blob, in the target's terms.
    pub(super) fn blob(
        &mut self,
        target: &mut Module,
        table: Table,
        original: Token,
        column: usize,
    ) -> Result<Vec<u8>> {
        let holder = self.source(target).holder(table);
        let blob = holder.map(|it| it.blob(Blob(it.cell(table, original.row(), column))));
        let blob = blob.unwrap_or_default().to_vec();
        match table.blob_formats()[column] {
            BlobFormat::Plain | BlobFormat::SequencePoints => Ok(blob),
            // The generic parameters in a reference's signature are those of the member that it names.
            format @ (BlobFormat::Signature | BlobFormat::Type)
                if table != Table::MemberRef && self.substitutes() =>
            {
                map_blob_types(format, &blob, &mut |of| self.map_type(target, of))
            }
            format @ (BlobFormat::Signature | BlobFormat::Type | BlobFormat::LocalConstant) => {
                map_blob_tokens(format, &blob, &mut |token| self.map(target, token))
            }
            BlobFormat::Arguments | BlobFormat::Permissions | BlobFormat::Marshalling => {
                Ok(self.respell_types(target, original)?.unwrap_or(blob))
            }
            BlobFormat::DocumentName => self.document_name(target, &blob),
            BlobFormat::Imports => self.imports(target, &blob),
            BlobFormat::CustomDebugInformation => self.custom_information(target, original, blob),
        }
    }

    /// A type of the source, in the target's terms.
    pub fn map_type(&mut self, target: &mut Module, of: &TypeSig) -> Result<TypeSig> {
        let mapped = of.try_map_tokens(&mut |token| self.map(target, token))?;
        if !self.substitutes() {
            return Ok(mapped);
        }
        Ok(mapped.instantiate(&self.options.type_arguments, &self.options.method_arguments)?)
    }

    pub(super) fn substitutes(&self) -> bool {
        !self.options.type_arguments.is_empty() || !self.options.method_arguments.is_empty()
    }

    /// Only the tokens change, so every offset in the symbols stays right.
    fn copy_body(&mut self, target: &mut Module, original: MethodId, copy: MethodId) -> Result<()> {
        let source = self.source(target);
        let Some(bytes) = source.raw_body(original)?.map(|body| body.bytes.to_vec()) else {
            if source.get(original).rva != 0 {
                return Err(Error::unsupported("it is native code, which cannot be moved").into());
            }
            return Ok(());
        };
        let mut mapped = bytes.clone();
        RawBody::read(&bytes)?.map_tokens(&mut mapped, |token| self.operand(target, token))?;
        target.new_bodies.set(copy, &mapped, target.editor);
        let locals = RawBody::read(&mapped)?.locals.id().unwrap_or_default();
        self.copy_sequence_points(target, original, copy, locals)
    }

    fn operand(&mut self, target: &mut Module, token: Token) -> Result<Token> {
        let source = self.source(target);
        if let (Some(literal), Home::Foreign(source)) = (as_literal(token), self.source) {
            return Ok(literal_token(target.add_user_string(source.user_string(literal)?)?));
        }
        if !self.unreachable.is_empty() && self.unreachable.contains(&source.uninstantiated(token))
        {
            return Err(self.differs_in_arity(target, token));
        }
        self.map(target, token)
    }
}
