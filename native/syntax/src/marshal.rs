//! Marshalling descriptors (ECMA-335 II.23.4), to and from what stands inside `marshal(…)`.

use weft_image::{Cursor, Put};

use crate::parser::Parser;
use crate::{Result, Source, literal};

const FIXED_STRING: u8 = 0x17;
const SAFE_ARRAY: u8 = 0x1D;
const FIXED_ARRAY: u8 = 0x1E;
const ARRAY: u8 = 0x2A;
const CUSTOM: u8 = 0x2C;
/// In place of an array's element type.
const UNSPECIFIED: u8 = 0x50;
const INTERFACES: [u8; 3] = [0x19, 0x1A, 0x1C];

const NATIVE_TYPES: &[(&str, u8)] = &[
    ("void", 0x01),
    ("bool", 0x02),
    ("int8", 0x03),
    ("unsigned int8", 0x04),
    ("uint8", 0x04),
    ("int16", 0x05),
    ("unsigned int16", 0x06),
    ("uint16", 0x06),
    ("int32", 0x07),
    ("unsigned int32", 0x08),
    ("uint32", 0x08),
    ("int64", 0x09),
    ("unsigned int64", 0x0A),
    ("uint64", 0x0A),
    ("float32", 0x0B),
    ("float64", 0x0C),
    ("syschar", 0x0D),
    ("variant", 0x0E),
    ("currency", 0x0F),
    ("decimal", 0x11),
    ("date", 0x12),
    ("bstr", 0x13),
    ("lpstr", 0x14),
    ("lpwstr", 0x15),
    ("lptstr", 0x16),
    ("objectref", 0x18),
    ("iunknown", 0x19),
    ("idispatch", 0x1A),
    ("struct", 0x1B),
    ("interface", 0x1C),
    ("int", 0x1F),
    ("unsigned int", 0x20),
    ("uint", 0x20),
    ("nested struct", 0x21),
    ("byvalstr", 0x22),
    ("ansi bstr", 0x23),
    ("tbstr", 0x24),
    ("variant bool", 0x25),
    ("method", 0x26),
    ("as any", 0x28),
    ("lpstruct", 0x2B),
    ("error", 0x2D),
];

const VARIANT_TYPES: &[(&str, u8)] = &[
    ("null", 1),
    ("int16", 2),
    ("int32", 3),
    ("float32", 4),
    ("float64", 5),
    ("currency", 6),
    ("date", 7),
    ("bstr", 8),
    ("idispatch", 9),
    ("error", 10),
    ("bool", 11),
    ("variant", 12),
    ("iunknown", 13),
    ("decimal", 14),
    ("int8", 16),
    ("unsigned int8", 17),
    ("uint8", 17),
    ("unsigned int16", 18),
    ("uint16", 18),
    ("unsigned int32", 19),
    ("uint32", 19),
    ("int64", 20),
    ("unsigned int64", 21),
    ("uint64", 21),
    ("int", 22),
    ("unsigned int", 23),
    ("uint", 23),
    ("void", 24),
    ("hresult", 25),
    ("safearray", 27),
    ("carray", 28),
    ("userdefined", 29),
    ("lpstr", 30),
    ("lpwstr", 31),
    ("record", 36),
    ("filetime", 64),
    ("blob", 65),
    ("stream", 66),
    ("storage", 67),
    ("streamed_object", 68),
    ("stored_object", 69),
    ("blob_object", 70),
    ("cf", 71),
    ("clsid", 72),
];

pub fn phrases() -> impl Iterator<Item = &'static str> {
    NATIVE_TYPES.iter().chain(VARIANT_TYPES).map(|&(phrase, _)| phrase)
}

impl Parser<'_> {
    /// The descriptor of a `marshal(…)`, if one stands here.
    pub fn marshal(&mut self) -> Result<Option<Vec<u8>>> {
        if !self.eat_phrase("marshal(") {
            return Ok(None);
        }
        let blob = self.native_type()?;
        self.expect(")").map(|()| Some(blob))
    }

    fn native_type(&mut self) -> Result<Vec<u8>> {
        let mut blob = Vec::new();
        if self.eat("{") {
            return self.bytes_until("}");
        } else if let Some(code) =
            self.choice([("fixed sysstring", FIXED_STRING), ("fixed array", FIXED_ARRAY)])
        {
            blob.push(code);
            blob.put_compressed(self.within("[", "]", Self::count)?);
            blob.extend(self.choice(NATIVE_TYPES.iter().copied()));
        } else if self.eat("safearray") {
            blob.push(SAFE_ARRAY);
            let element = self.choice(VARIANT_TYPES.iter().copied());
            blob.extend(element.or(self.is(",").then_some(0)));
            if self.eat(",") {
                blob.put_counted(self.text()?.as_bytes());
            }
        } else if self.eat_phrase("custom(") {
            let mut parts = vec![self.text()?];
            while self.continues(")")? {
                parts.push(self.text()?);
            }
            // The two leading strings are obsolete, and mostly left out.
            blob.push(CUSTOM);
            blob.resize(1 + 4usize.saturating_sub(parts.len()), 0);
            parts.iter().for_each(|part| blob.put_counted(part.as_bytes()));
        } else {
            let simple = self.choice(NATIVE_TYPES.iter().copied());
            if self.eat("[") {
                return self.array_type(simple.unwrap_or(UNSPECIFIED));
            }
            blob.push(simple.ok_or_else(|| self.expected("a native type"))?);
            if self.eat_phrase("(iidparam =") {
                blob.put_compressed(self.count()?);
                self.expect(")")?;
            }
        }
        Ok(blob)
    }

    fn array_type(&mut self, element: u8) -> Result<Vec<u8>> {
        let size = self.is_number().then(|| self.count()).transpose()?;
        let parameter = self.eat("+").then(|| self.count()).transpose()?;
        self.expect("]")?;
        let mut blob = vec![ARRAY, element];
        if size.is_some() || parameter.is_some() {
            blob.put_compressed(parameter.unwrap_or(0));
        }
        if let Some(size) = size {
            blob.put_compressed(size);
            blob.push(parameter.is_some().into());
        }
        Ok(blob)
    }
}

/// `marshal(…)` in words where those assemble to the same bytes, and otherwise as bytes.
pub fn spell(blob: &[u8]) -> String {
    let worded = words(&mut Cursor::new(blob)).map(|words| format!("marshal({words})"));
    let is_exact = |text: &String| {
        let source = Source::new("", text);
        Parser::new(&source, 0).marshal().is_ok_and(|parsed| parsed.as_deref() == Some(blob))
    };
    worded.filter(is_exact).unwrap_or_else(|| format!("marshal({{ {} }})", literal::hex(blob)))
}

fn words(cursor: &mut Cursor<'_>) -> Option<String> {
    let named = |table: &[(&'static str, u8)], code: Option<u8>| {
        table.iter().find(|&&(_, other)| Some(other) == code).map_or("", |&(phrase, _)| phrase)
    };
    let text =
        |cursor: &mut Cursor<'_>| Some(literal::text(str::from_utf8(cursor.counted().ok()?).ok()?));
    let words = match cursor.u8().ok()? {
        FIXED_STRING => format!("fixed sysstring [{}]", cursor.compressed().ok()?),
        FIXED_ARRAY => format!(
            "fixed array [{}] {}",
            cursor.compressed().ok()?,
            named(NATIVE_TYPES, cursor.u8().ok())
        ),
        SAFE_ARRAY => {
            let element = named(VARIANT_TYPES, cursor.u8().ok());
            format!(
                "safearray {element}{}",
                text(cursor).map(|name| format!(", {name}")).unwrap_or_default()
            )
        }
        CUSTOM => {
            cursor.take(2).ok()?;
            format!("custom({}, {})", text(cursor)?, text(cursor)?)
        }
        ARRAY => {
            let element = named(NATIVE_TYPES, cursor.u8().ok());
            match [(); 3].map(|()| cursor.compressed().ok()) {
                [None, ..] => format!("{element}[]"),
                [Some(parameter), None, _] => format!("{element}[ + {parameter}]"),
                [_, Some(size), Some(0)] => format!("{element}[{size}]"),
                [Some(parameter), Some(size), _] => format!("{element}[{size} + {parameter}]"),
            }
        }
        code => match cursor.compressed().ok().filter(|_| INTERFACES.contains(&code)) {
            Some(parameter) => {
                format!("{}(iidparam = {parameter})", named(NATIVE_TYPES, Some(code)))
            }
            None => named(NATIVE_TYPES, Some(code)).to_owned(),
        },
    };
    Some(words.trim_end().to_owned())
}
