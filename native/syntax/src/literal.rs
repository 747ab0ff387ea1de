//! Names, strings and numbers as IL text, such that each reads back as itself and as nothing more.

use std::borrow::Cow;

use weft_model::signature::Primitive;

use crate::keywords::is_reserved;
use crate::parser::ESCAPES;

/// A name, in quotes where some assembler needs them.
pub fn name(name: &str) -> Cow<'_, str> {
    let is_plain = |part: &str| {
        let is_letter = |it: char| it.is_ascii_alphabetic() || it == '_';
        part.starts_with(is_letter)
            && part.chars().all(|it| is_letter(it) || it.is_ascii_digit() || it == '`')
            && !is_reserved(part)
    };
    if matches!(name, ".ctor" | ".cctor") || name.split('.').all(is_plain) && !is_reserved(name) {
        Cow::Borrowed(name)
    } else {
        Cow::Owned(quoted(name, '\''))
    }
}

/// A name in a place where a dot does not separate parts.
pub fn identifier(identifier: &str) -> Cow<'_, str> {
    if identifier.contains('.') { Cow::Owned(quoted(identifier, '\'')) } else { name(identifier) }
}

pub fn type_name(namespace: &str, simple: &str, is_nested: bool) -> String {
    // Without a namespace before it, the dots of an outermost type's name would make one.
    if namespace.is_empty() && (is_nested || !simple.contains('.')) {
        return identifier(simple).into_owned();
    }
    format!("{}.{}", name(namespace), identifier(simple))
}

pub fn text(text: &str) -> String {
    quoted(text, '"')
}

pub fn quoted(text: &str, quote: char) -> String {
    let mut quoted = String::with_capacity(text.len() + 2);
    quoted.push(quote);
    for character in text.chars() {
        if character == quote || character == '\\' {
            quoted.extend(['\\', character]);
        } else if !character.is_control() {
            quoted.push(character);
        } else if let Some(&(letter, _)) = ESCAPES[..3].iter().find(|(_, it)| *it == character) {
            quoted.extend(['\\', letter]);
        } else {
            quoted.push_str(&format!("\\{:03o}", u32::from(character)));
        }
    }
    quoted.push(quote);
    quoted
}

/// A string's UTF-16 units: as text if every character can be seen, and otherwise as bytes.
pub fn utf16(units: &[u16]) -> String {
    let is_visible =
        |it: char| matches!(it, '\t' | '\n' | '\r' | ' '..='~') || it.escape_debug().len() == 1;
    match String::from_utf16(units) {
        Ok(string) if string.chars().all(is_visible) => text(&string),
        _ => format!(
            "bytearray ({})",
            hex(&units.iter().flat_map(|it| it.to_le_bytes()).collect::<Vec<_>>())
        ),
    }
}

pub fn hex(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len() * 3);
    for &byte in bytes {
        let digit = |nibble: u8| char::from(b"0123456789ABCDEF"[usize::from(nibble)]);
        text.extend([digit(byte >> 4), digit(byte & 0xF), ' ']);
    }
    text.pop();
    text
}

/// The shortest decimal that reads back as these bits; `None` for infinities, NaNs and negative zero.
pub fn float(bits: u64, is_single: bool) -> Option<String> {
    let single = f32::from_bits(bits as u32);
    let value = if is_single { single.into() } else { f64::from_bits(bits) };
    let text = if is_single { format!("{single:?}") } else { format!("{value:?}") };
    // Without a point, some assemblers read a whole number.
    let text = if text.contains('.') { text } else { text.replace('e', ".0e") };
    (value.is_finite() && (value != 0.0 || bits == 0)).then_some(text)
}

/// The value of a number, `bool` or `char` with these bits.
pub fn scalar(primitive: Primitive, bits: u64) -> String {
    match primitive {
        Primitive::Boolean if bits <= 1 => (bits == 1).to_string(),
        Primitive::Char => format!("0x{bits:04X}"),
        Primitive::SByte => (bits as i8).to_string(),
        Primitive::Int16 => (bits as i16).to_string(),
        Primitive::Int32 => (bits as i32).to_string(),
        Primitive::Int64 => (bits as i64).to_string(),
        Primitive::Single => float(bits, true).unwrap_or_else(|| format!("0x{bits:08X}")),
        Primitive::Double => float(bits, false).unwrap_or_else(|| format!("0x{bits:016X}")),
        Primitive::UInt32 | Primitive::UInt64 if bits > i32::MAX as u64 => format!("0x{bits:X}"),
        _ => bits.to_string(),
    }
}

/// A GUID from its bytes in a heap.
pub fn guid(bytes: [u8; 16]) -> String {
    let digits = format!("{:032X}", u128::from_be_bytes(swap_guid(bytes)));
    [&digits[..8], &digits[8..12], &digits[12..16], &digits[16..20], &digits[20..]].join("-")
}

pub fn parse_guid(text: &str) -> Option<[u8; 16]> {
    let digits = text.replace(['{', '}', '-'], "");
    let value = u128::from_str_radix(&digits, 16).ok().filter(|_| digits.len() == 32)?;
    Some(swap_guid(value.to_be_bytes()))
}

/// The first three groups are little-endian in a heap.
fn swap_guid(mut bytes: [u8; 16]) -> [u8; 16] {
    [0..4, 4..6, 6..8].into_iter().for_each(|group| bytes[group].reverse());
    bytes
}
