//! The messages between `Weft.Authoring` and the editor. They are private to one version of the package.
//!
//! A request is a verb, the handle of its subject, and arguments; a reply is one value. Each value is a tag and then
//! little-endian numbers. Text is counted UTF-16, since a string literal may hold a lone surrogate.

use weft_image::{Cursor, Put};
use weft_model::signature::Primitive;
use weft_model::{Diagnostic, Error, Table, Token, Unresolved};
use weft_toolkit::Failure;

const NULL: u8 = 0;
const SCALAR: u8 = 1;
const TEXT: u8 = 2;
const LIST: u8 = 3;
const HANDLE: u8 = 4;
const CODE: u8 = 5;
const BAD_ARGUMENT: u8 = 6;
const BAD_OPERATION: u8 = 7;

/// Each is a class in C#.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Assembly,
    Type,
    Field,
    Method,
    Property,
    Event,
    Parameter,
    Attribute,
    TypeRef,
    MemberRef,
    Instruction,
    Local,
}

impl Kind {
    const ALL: [Self; 12] = {
        use Kind::*;
        [
            Assembly,
            Type,
            Field,
            Method,
            Property,
            Event,
            Parameter,
            Attribute,
            TypeRef,
            MemberRef,
            Instruction,
            Local,
        ]
    };
}

/// `id` is a token; for a `TypeRef` it numbers a signature, and for an instruction or a local an open body.
/// `index` tells parameters, instructions and locals apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Handle {
    pub kind: Kind,
    pub id: u32,
    pub index: u32,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Value {
    Null,
    /// A number, `bool` or `char`: its bits, not sign-extended.
    Scalar(Primitive, u64),
    Text(Vec<u16>),
    /// Only in a reply.
    List(Vec<Value>),
    Handle(Handle),
    /// Only in a request: the part of IL text that is not a hole.
    Code(String),
}

/// Why a request is not carried out. It becomes an exception in the enhancer.
#[derive(Debug)]
pub(crate) enum Refusal {
    Argument(String),
    Operation(String),
}

pub(crate) type Reply<T = Value> = Result<T, Refusal>;

impl Value {
    pub fn handle(kind: Kind, id: u32, index: usize) -> Self {
        Self::Handle(Handle { kind, id, index: index as u32 })
    }

    /// The handle of a type, a member or an attribute that the module defines.
    pub fn definition(token: impl Into<Token>) -> Self {
        let token = token.into();
        let kind = match token.table() {
            Some(Table::TypeDef) => Kind::Type,
            Some(Table::Field) => Kind::Field,
            Some(Table::MethodDef) => Kind::Method,
            Some(Table::Property) => Kind::Property,
            Some(Table::Event) => Kind::Event,
            Some(Table::CustomAttribute) => Kind::Attribute,
            _ => return Self::Null,
        };
        Self::handle(kind, token.0, 0)
    }

    pub fn definitions(tokens: impl Iterator<Item = impl Into<Token>>) -> Self {
        Self::List(tokens.map(Self::definition).collect())
    }

    pub fn as_text(&self) -> Option<String> {
        let Self::Text(units) = self else { return None };
        Some(String::from_utf16_lossy(units))
    }

    fn encode(&self, out: &mut Vec<u8>) {
        match self {
            Self::Null | Self::Code(_) => out.push(NULL),
            Self::Scalar(primitive, bits) => {
                out.extend([SCALAR, *primitive as u8].into_iter().chain(bits.to_le_bytes()));
            }
            Self::Text(units) => put_text(out, TEXT, units),
            Self::List(items) => {
                out.push(LIST);
                out.put_u32(items.len() as u32);
                items.iter().for_each(|item| item.encode(out));
            }
            Self::Handle(Handle { kind, id, index }) => {
                out.extend([HANDLE, *kind as u8]);
                [id, index].into_iter().for_each(|number| out.put_u32(*number));
            }
        }
    }
}

fn put_text(out: &mut Vec<u8>, tag: u8, units: &[u16]) {
    out.push(tag);
    out.put_u32(units.len() as u32);
    units.iter().for_each(|&unit| out.put_u16(unit));
}

pub(crate) fn encode(reply: &Reply) -> Vec<u8> {
    let mut out = Vec::new();
    let units = |message: &str| message.encode_utf16().collect::<Vec<_>>();
    match reply {
        Ok(value) => value.encode(&mut out),
        Err(Refusal::Argument(message)) => put_text(&mut out, BAD_ARGUMENT, &units(message)),
        Err(Refusal::Operation(message)) => put_text(&mut out, BAD_OPERATION, &units(message)),
    }
    out
}

pub(crate) fn decode(request: &[u8]) -> Reply<Vec<Value>> {
    let (mut cursor, mut values) = (Cursor::new(request), Vec::new());
    while !cursor.is_empty() {
        values.push(read(&mut cursor).ok_or_else(Refusal::protocol)?);
    }
    Ok(values)
}

fn read(cursor: &mut Cursor<'_>) -> Option<Value> {
    Some(match cursor.u8().ok()? {
        NULL => Value::Null,
        SCALAR => Value::Scalar(Primitive::from_code(cursor.u8().ok()?)?, cursor.u64().ok()?),
        TEXT => Value::Text(read_text(cursor)?),
        CODE => Value::Code(String::from_utf16_lossy(&read_text(cursor)?)),
        HANDLE => {
            let kind = *Kind::ALL.get(usize::from(cursor.u8().ok()?))?;
            Value::Handle(Handle { kind, id: cursor.u32().ok()?, index: cursor.u32().ok()? })
        }
        _ => return None,
    })
}

fn read_text(cursor: &mut Cursor<'_>) -> Option<Vec<u16>> {
    let size = (cursor.u32().ok()? as usize).checked_mul(2)?;
    Some(
        cursor
            .take(size)
            .ok()?
            .as_chunks()
            .0
            .iter()
            .map(|&unit| u16::from_le_bytes(unit))
            .collect(),
    )
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.encode_utf16().collect())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Scalar(Primitive::Boolean, truth.into())
    }
}

/// An `int` with these bits.
impl From<u32> for Value {
    fn from(bits: u32) -> Self {
        Self::Scalar(Primitive::Int32, bits.into())
    }
}

impl From<u16> for Value {
    fn from(number: u16) -> Self {
        u32::from(number).into()
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl Refusal {
    /// For a request that `Weft.Authoring` of this version would not make.
    pub fn protocol() -> Self {
        let message = "Weft.Authoring and Weft's native library do not match. Delete their packages' folders and restore again.";
        Self::Operation(message.to_owned())
    }

    pub fn message(&self) -> &str {
        let (Self::Argument(message) | Self::Operation(message)) = self;
        message
    }
}

impl From<Error> for Refusal {
    fn from(cause: Error) -> Self {
        Self::Operation(format!("Weft cannot do this: {cause}."))
    }
}

impl From<Unresolved> for Refusal {
    fn from(cause: Unresolved) -> Self {
        Self::Operation(format!("Weft cannot tell, because {cause}. Add the missing reference."))
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Format(cause) => cause.into(),
            Failure::Unresolved(cause) => cause.into(),
            Failure::Refused(diagnostic) => Self::Operation(diagnostic.message),
        }
    }
}

/// An error in IL text.
impl From<Box<Diagnostic>> for Refusal {
    fn from(error: Box<Diagnostic>) -> Self {
        let place = error.location.map(|at| format!(" at line {}, column {}", at.line, at.column));
        let (place, code) = (place.unwrap_or_default(), error.code);
        Self::Argument(format!("The IL text has error {code}{place}: {}", error.message))
    }
}
