//! Writes attribute blobs.

use weft_image::Put;

use super::{
    ArgumentType, Arguments, BOXED, ENUM, FIELD, NULL_STRING, PROLOG, PROPERTY, TYPE, VECTOR, Value,
};

impl Arguments {
    pub fn encode(&self) -> Vec<u8> {
        let mut blob = PROLOG.to_vec();
        self.fixed.iter().for_each(|value| put_value(&mut blob, value));
        blob.put_u16(self.named.len() as u16);
        self.put_named(&mut blob);
        blob
    }

    pub(super) fn put_named(&self, blob: &mut Vec<u8>) {
        for argument in &self.named {
            blob.push(if argument.is_field { FIELD } else { PROPERTY });
            put_type(blob, &argument.argument_type);
            blob.put_counted(argument.name.as_bytes());
            put_value(blob, &argument.value);
        }
    }
}

fn put_type(blob: &mut Vec<u8>, of: &ArgumentType) {
    match of {
        ArgumentType::Primitive(primitive) => blob.push(*primitive as u8),
        ArgumentType::Type => blob.push(TYPE),
        ArgumentType::Object => blob.push(BOXED),
        ArgumentType::Enum { name, .. } => {
            blob.push(ENUM);
            blob.put_counted(name.as_bytes());
        }
        ArgumentType::Vector(element) => {
            blob.push(VECTOR);
            put_type(blob, element);
        }
    }
}

fn put_value(blob: &mut Vec<u8>, value: &Value) {
    match value {
        Value::Scalar(primitive, bits) => {
            blob.extend(bits.to_le_bytes().iter().take(primitive.size().unwrap_or(0) as usize))
        }
        Value::String(None) | Value::Type(None) => blob.push(NULL_STRING),
        Value::String(Some(text)) => blob.put_counted(text),
        Value::Type(Some(name)) => blob.put_counted(name.as_bytes()),
        Value::Vector(None) => blob.put_u32(u32::MAX),
        Value::Vector(Some(items)) => {
            blob.put_u32(items.len() as u32);
            items.iter().for_each(|item| put_value(blob, item));
        }
        Value::Boxed(actual, value) => {
            put_type(blob, actual);
            put_value(blob, value);
        }
    }
}
