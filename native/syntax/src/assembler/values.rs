//! Default values, and the data that fields map.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::FxHashMap;
use weft_model::flags::{field, param};
use weft_model::signature::{Primitive, TypeSig};
use weft_model::{FieldId, Table, Token, rows};

use super::Assembler;
use crate::keywords::{self, NULL_CONSTANT, PROPERTY_HAS_DEFAULT};
use crate::limits::DATA_SIZE;
use crate::outline::Declaration;
use crate::parser::Parser;
use crate::{Result, codes};

/// The `.data` of a text, in one run, since a field may reach past its own label.
#[derive(Default)]
pub struct Data<'a> {
    bytes: Vec<u8>,
    labels: FxHashMap<Cow<'a, str>, Range<usize>>,
    /// Each with its data, and where the text says so.
    fields: Vec<(FieldId, Range<usize>, usize)>,
}

impl Parser<'_> {
    /// The bits of a number, `bool` or `char`.
    pub fn scalar(&mut self, of: Primitive, is_patch: bool) -> Result<u64> {
        let bits = of.size().ok_or_else(|| self.expected("a value of a numeric type"))? * 8;
        match of {
            Primitive::Single | Primitive::Double => self.float_or_bits(bits, is_patch),
            Primitive::Boolean => {
                self.choice([("false", 0), ("true", 1)]).map_or_else(|| self.integer(bits), Ok)
            }
            _ => self.integer(bits),
        }
    }

    /// A keyword such as `int32`, with its size.
    fn sized_primitive(&mut self) -> Option<(Primitive, usize)> {
        let sized =
            keywords::primitives().filter_map(|(word, it)| Some((word, (it, it.size()? as usize))));
        self.choice(sized)
    }
}

impl<'a> Assembler<'a> {
    /// `= value`, if that stands here.
    pub(super) fn default_value(&mut self, parent: Token) -> Result<()> {
        if !self.text.eat("=") {
            return Ok(());
        }
        let (element_type, bytes) = if self.text.eat("nullref") {
            (NULL_CONSTANT, vec![0; 4])
        } else if let Some((primitive, size)) = self.text.sized_primitive() {
            let bits = self.text.within("(", ")", |text| text.scalar(primitive, self.is_patch))?;
            (primitive as u16, bits.to_le_bytes()[..size].to_vec())
        } else if self.text.eat("bytearray") {
            (Primitive::String as u16, self.text.bytes()?)
        } else if self.text.is_text() {
            (
                Primitive::String as u16,
                self.text.utf16()?.into_iter().flat_map(u16::to_le_bytes).collect(),
            )
        } else {
            return Err(self.text.expected("a value such as int32(1), \"text\" or nullref"));
        };
        let value = self.module.add_blob(&bytes);
        self.describe(parent, rows::Constant { element_type, parent, value });
        let has_default = match parent.table() {
            Some(Table::Field) => field::HAS_DEFAULT,
            Some(Table::Param) => param::HAS_DEFAULT,
            _ => PROPERTY_HAS_DEFAULT,
        };
        self.imply(parent, has_default);
        Ok(())
    }

    pub(super) fn declare_data(&mut self, declarations: &[Declaration<'a>]) -> Result<()> {
        for declaration in
            declarations.iter().filter(|declaration| declaration.directive == ".data")
        {
            self.seek(declaration.rest.get());
            if self.text.is("tls") {
                return Err(self.error(
                    codes::UNSUPPORTED,
                    self.text.at(),
                    "Thread-local data needs native code. Use ThreadStaticAttribute.",
                ));
            }
            self.text.eat("cil");
            let (at, start) = (self.text.at(), self.data.bytes.len());
            let label = self.text.ahead().is("=").then(|| self.text.name()).transpose()?;
            self.text.eat("=");
            if self.text.is("{") {
                self.list("{", "}", Self::data_item).map(drop)
            } else {
                self.data_item()
            }?;
            if label.is_some_and(|label| {
                self.data.labels.insert(label, start..self.data.bytes.len()).is_some()
            }) {
                return Err(self.error(
                    codes::DUPLICATE,
                    at,
                    "This data label is declared twice. Rename one.",
                ));
            }
            self.done(declaration)?;
        }
        Ok(())
    }

    fn data_item(&mut self) -> Result<()> {
        let at = self.text.at();
        let item = if self.text.eat("bytearray") {
            self.text.bytes()?
        } else if self.text.eat_phrase("char *") {
            let units = self.text.within("(", ")", Parser::utf16)?;
            units.into_iter().chain([0]).flat_map(u16::to_le_bytes).collect()
        } else if let Some((primitive, size)) = self.text.sized_primitive() {
            let bits = self
                .text
                .is("(")
                .then(|| self.text.within("(", ")", |text| text.scalar(primitive, self.is_patch)))
                .transpose()?;
            bits.unwrap_or(0).to_le_bytes()[..size].to_vec()
        } else if self.text.is("&") {
            return Err(self.error(
                codes::UNSUPPORTED,
                at,
                "An address in data needs a relocation, which an IL-only image cannot have.",
            ));
        } else {
            return Err(self.text.expected("data such as bytearray (01 02) or int32(1)"));
        };
        let count = self
            .text
            .is("[")
            .then(|| self.text.within("[", "]", Parser::count))
            .transpose()?
            .unwrap_or(1) as usize;
        self.check_data(
            item.len().saturating_mul(count).saturating_add(self.data.bytes.len()),
            at,
        )?;
        self.data.bytes.append(&mut item.repeat(count));
        Ok(())
    }

    fn check_data(&self, size: usize, at: usize) -> Result<()> {
        if size <= DATA_SIZE {
            return Ok(());
        }
        Err(self.error(
            codes::LIMIT,
            at,
            format!("There are more than {} MB of data. Move some to a resource.", DATA_SIZE >> 20),
        ))
    }

    /// The label after `at`. The bytes are taken last, when the size of the field's type is known.
    pub(super) fn map_data(&mut self, field: FieldId) -> Result<()> {
        let (at, label) = (self.text.at(), self.text.name()?);
        let missing = || self.error(codes::UNDEFINED, at, format!("There is no '.data {label}'."));
        let range = self.data.labels.get(&label).ok_or_else(missing)?.clone();
        self.data.fields.push((field, range, at));
        Ok(())
    }

    pub(super) fn finish_data(&mut self) -> Result<()> {
        let mut total = 0usize;
        for (field, range, at) in std::mem::take(&mut self.data.fields) {
            let size = match self.module.field_type(field.token()).as_ref().map(TypeSig::unmodified)
            {
                Ok(TypeSig::Primitive(primitive)) => primitive.size(),
                Ok(&TypeSig::ValueType(token)) => {
                    self.module.row_about(token).map(|layout: rows::ClassLayout| layout.size)
                }
                _ => None,
            };
            let size = range.len().max(size.unwrap_or(0) as usize);
            total = total.saturating_add(size);
            self.check_data(total, at)?;
            let declared = self.data.bytes[range.start..].iter().copied();
            self.module
                .set_field_data(field, declared.chain(std::iter::repeat(0)).take(size).collect());
        }
        Ok(())
    }
}
