//! The static data that fields map, such as the bytes behind an array initialiser.

use weft_image::DataBlock;

use crate::signature::TypeSig;
use crate::{Error, FieldId, FieldRvaId, Module, Result, Token, flags, rows};

impl Module {
    /// The data of a field that has some.
    pub fn field_data(&self, field: FieldId) -> Result<Option<&[u8]>> {
        if let Some(data) = self.new_field_data.get(&field) {
            return Ok(Some(data));
        }
        let Some(row) = self.row_about::<rows::FieldRva>(field) else { return Ok(None) };
        let size = self.data_size(field).or_else(|| {
            let later = self
                .rows::<rows::FieldRva>()
                .filter_map(|(_, other)| other.rva.checked_sub(row.rva));
            later.filter(|&distance| distance > 0).min()
        });
        self.mapped(row, size).map(Some)
    }

    pub fn set_field_data(&mut self, field: FieldId, data: Vec<u8>) {
        if self.row_about::<rows::FieldRva>(field).is_none() {
            self.add(rows::FieldRva { rva: 0, field });
        }
        self.update(field, |row| row.flags |= flags::field::HAS_RVA);
        self.new_field_data.insert(field, data);
    }

    /// Neighbouring data stays together, since fields may overlap and code may rely on their distance.
    pub(crate) fn data_blocks(&self) -> Result<Vec<DataBlock<'_>>> {
        let mut blocks = Vec::new();
        let mut mapped: Vec<(FieldRvaId, rows::FieldRva)> = Vec::new();
        for (id, row) in
            self.rows::<rows::FieldRva>().filter(|(_, row)| self.contains(row.field.token()))
        {
            match self.new_field_data.get(&row.field) {
                Some(bytes) => {
                    let is_writable = self.get(row.field).flags & flags::field::INIT_ONLY == 0;
                    blocks.push(DataBlock {
                        bytes,
                        address: 0,
                        is_writable,
                        fields: vec![(id, 0)],
                    });
                }
                None if row.rva != 0 => mapped.push((id, row)),
                None => {}
            }
        }
        mapped.sort_by_key(|(_, row)| row.rva);

        let mut runs: Vec<DataBlock<'_>> = Vec::new();
        for &(id, row) in &mapped {
            let size = self.data_size(row.field).or_else(|| {
                let next = mapped.partition_point(|(_, other)| other.rva <= row.rva);
                mapped.get(next).map(|(_, next)| next.rva - row.rva)
            });
            let bytes = self.mapped(row, size)?;
            let joined = runs.last_mut().and_then(|run| {
                let offset = (row.rva - run.address) as usize;
                let end = run.bytes.len().max(offset + bytes.len());
                let is_near = offset < run.bytes.len() + DataBlock::ALIGNMENT as usize;
                run.bytes = self.image.bytes_from(run.address)?.get(..end).filter(|_| is_near)?;
                run.fields.push((id, offset as u32));
                Some(())
            });
            if joined.is_none() {
                let is_writable = self.image.layout().section_at(row.rva).is_some_and(|it| it.is_writable())
                    // ReadyToRun keeps constant data in a writable section too.
                    && self.image.layout().ready_to_run.is_none();
                runs.push(DataBlock {
                    bytes,
                    address: row.rva,
                    is_writable,
                    fields: vec![(id, 0)],
                });
            }
        }
        runs.append(&mut blocks);
        Ok(runs)
    }

    /// Data of unknown size runs to the end of its section.
    fn mapped(&self, row: rows::FieldRva, size: Option<u32>) -> Result<&[u8]> {
        let tail = self.image.bytes_from(row.rva);
        let data = match (self.data_size(row.field), size) {
            (Some(exact), _) => tail.and_then(|tail| tail.get(..exact as usize)),
            (None, at_most) => {
                tail.map(|tail| at_most.and_then(|size| tail.get(..size as usize)).unwrap_or(tail))
            }
        };
        data.ok_or_else(|| {
            let name = self.string(self.get(row.field).name);
            Error::malformed(format!("the data of field '{name}' lies outside the sections"))
        })
    }

    /// The file stores no size; it follows from the field's type where that is plain or has an explicit size.
    fn data_size(&self, field: FieldId) -> Option<u32> {
        match self.field_type(field.token()).ok()?.unmodified() {
            TypeSig::Primitive(primitive) => primitive.size(),
            &TypeSig::ValueType(token) => self.explicit_size(token),
            _ => None,
        }
    }

    fn explicit_size(&self, token: Token) -> Option<u32> {
        // Fields can make a type larger than its stated size.
        let mut fields = self.fields(token.id()?);
        let has_state = fields.any(|field| self.get(field).flags & flags::field::STATIC == 0);
        self.row_about::<rows::ClassLayout>(token)
            .map(|layout| layout.size)
            .filter(|&size| size > 0 && !has_state)
    }
}
