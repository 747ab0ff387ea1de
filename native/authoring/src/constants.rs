//! The values of constant fields, and the defaults of parameters.

use weft_image::Cursor;
use weft_model::flags::{field, param};
use weft_model::signature::{Primitive, TypeSig};
use weft_model::{Module, Token, rows};

use crate::Call;
use crate::protocol::Verb;
use crate::wire::{Arguments, Handle, Refusal, Reply, Value};

/// The element type of a null constant.
const CLASS: u16 = 0x12;

/// A list of one value, or null if the row has none.
pub(crate) fn constant_of(module: &Module, parent: Token) -> Reply {
    let Some(row) = module.row_about::<rows::Constant>(parent) else { return Ok(Value::Null) };
    let blob = module.blob(row.value);
    let value = match Primitive::from_code(row.element_type as u8) {
        Some(Primitive::String) => {
            Value::Text(blob.as_chunks().0.iter().map(|&it| u16::from_le_bytes(it)).collect())
        }
        Some(primitive) => {
            let bytes = Cursor::new(blob).take(primitive.size().unwrap_or(0) as usize)?;
            Value::Scalar(primitive, bytes.iter().rfold(0, |bits, &it| bits << 8 | u64::from(it)))
        }
        None => Value::Null,
    };
    Ok(Value::List(vec![value]))
}

impl Call<'_> {
    pub(crate) fn set_constant(&mut self, subject: Handle, value: &Value) -> Reply<()> {
        let (primitive, bytes) = match value {
            Value::Null => (None, vec![0; 4]),
            Value::Text(units) => {
                (Some(Primitive::String), units.iter().flat_map(|it| it.to_le_bytes()).collect())
            }
            Value::Scalar(primitive, bits) => {
                let size = primitive.size().unwrap_or(0) as usize;
                (Some(*primitive), bits.to_le_bytes()[..size].to_vec())
            }
            _ => return Refusal::argument("A constant is null, a string, a number or an enum."),
        };
        let Value::Handle(declared) = self.about_definition(Verb::Type, subject, Arguments(&[]))?
        else {
            return Err(Refusal::protocol());
        };
        let declared = self.type_behind(declared)?;
        let wanted = match (&declared, self.definition_of(&declared)?) {
            (TypeSig::Primitive(it), _) => Some(*it).filter(|&it| it != Primitive::Object),
            (_, Some(it)) if self.resolver().module(it.home).is_enum(it.id) => {
                Some(self.resolver().underlying_type(it)?)
            }
            _ => None,
        };
        if wanted.is_some_and(|it| it != primitive.unwrap_or(Primitive::String)) {
            return Refusal::argument(format!(
                "{} is a {}, and cannot have {} as its constant. Cast the value.",
                self.text(subject)?,
                self.name_of_type(&declared),
                primitive.map_or("null".to_owned(), |it| format!("a System.{}", it.type_name()))
            ));
        }
        let parent = self.row_to_change(subject)?;
        self.remove_constant(parent);
        let element_type = primitive.map_or(CLASS, |it| it as u16);
        let value = self.module.add_blob(&bytes);
        self.module.add(rows::Constant { element_type, parent, value });
        self.mark_constant(parent, true);
        Ok(())
    }

    pub(crate) fn remove_constant(&mut self, parent: Token) {
        let old = self.module.rows_about::<rows::Constant>(parent).next();
        if let Some((id, _)) = old {
            self.module.remove(id);
            self.mark_constant(parent, false);
        }
    }

    fn mark_constant(&mut self, parent: Token, has_one: bool) {
        let mark = |flags: &mut u16, bits: u16| {
            *flags = if has_one { *flags | bits } else { *flags & !bits };
        };
        if let Some(id) = parent.id::<rows::Field>() {
            let bits = field::HAS_DEFAULT | field::LITERAL;
            let bits = if has_one { bits | field::STATIC } else { bits };
            self.module.update(id, |row| mark(&mut row.flags, bits));
        } else if let Some(id) = parent.id::<rows::Param>() {
            self.module
                .update(id, |row| mark(&mut row.flags, param::HAS_DEFAULT | param::OPTIONAL));
        }
    }
}
