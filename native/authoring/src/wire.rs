//! The messages between `Weft.Authoring` and the editor. They are private to one version of the package.
//!
//! A request is a verb, the handle of its subject, and arguments; a reply is one value. Each value is a tag and then
//! little-endian numbers. Text is counted UTF-16, since a string literal may hold a lone surrogate.

use weft_image::{Cursor, Put};
use weft_model::signature::Primitive;
use weft_model::{Diagnostic, Error, Id, Location, MethodId, Table, Token, Unresolved};
use weft_toolkit::Failure;

use crate::libraries::{Library, Row};
use crate::protocol::{Kind, Tag, Verb};

/// `id` is a token of the library; for a `TypeRef` it numbers a signature. A parameter, an instruction and a local have
/// their method's token, and an `index`. That of a parameter is its sequence, so zero for the result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Handle {
    pub kind: Kind,
    pub library: Library,
    pub id: u32,
    pub index: u32,
}

impl Handle {
    pub fn new(kind: Kind, Row { library, token }: Row, index: u32) -> Self {
        Self { kind, library, id: token.0, index }
    }

    pub fn token(self) -> Token {
        Token(self.id)
    }

    pub fn row(self) -> Row {
        self.library.row(self.token())
    }

    pub fn id<R: weft_model::Row>(self) -> Reply<Id<R>> {
        self.token().id().ok_or_else(Refusal::protocol)
    }

    pub fn method(self) -> Reply<MethodId> {
        self.id()
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Value {
    Null,
    /// A number, `bool` or `char`: its bits.
    Scalar(Primitive, u64),
    Text(Vec<u16>),
    Bytes(Vec<u8>),
    /// Only in a reply.
    List(Vec<Value>),
    Handle(Handle),
    /// Only in a request: the part of IL text that is not a hole.
    Code(String),
    /// Only as a whole reply: a value that has its tag already.
    Encoded(Vec<u8>),
}

/// Why a request is not carried out. It becomes an exception in the enhancer.
#[derive(Debug)]
pub(crate) enum Refusal {
    Argument(String),
    Operation(String),
}

pub(crate) type Reply<T = Value> = Result<T, Refusal>;

/// What follows a request's verb and subject.
#[derive(Clone, Copy)]
pub(crate) struct Arguments<'a>(pub &'a [Value]);

impl<'a> Arguments<'a> {
    pub fn get(self, index: usize) -> Reply<&'a Value> {
        self.0.get(index).ok_or_else(Refusal::protocol)
    }

    pub fn text(self, index: usize) -> Reply<String> {
        self.get(index)?.as_text().ok_or_else(Refusal::protocol)
    }

    pub fn number(self, index: usize) -> Reply<u32> {
        let Value::Scalar(_, bits) = self.get(index)? else { return Err(Refusal::protocol()) };
        Ok(*bits as u32)
    }

    pub fn bytes(self, index: usize) -> Reply<&'a [u8]> {
        let Value::Bytes(bytes) = self.get(index)? else { return Err(Refusal::protocol()) };
        Ok(bytes)
    }

    pub fn handle(self, index: usize) -> Reply<Handle> {
        let Value::Handle(handle) = self.get(index)? else { return Err(Refusal::protocol()) };
        Ok(*handle)
    }

    pub fn after(self, count: usize) -> &'a [Value] {
        self.0.get(count..).unwrap_or_default()
    }
}

impl Value {
    pub fn handle(kind: Kind, row: Row) -> Self {
        Self::Handle(Handle::new(kind, row, 0))
    }

    /// The handle of a row that is an element by itself; null for any other.
    pub fn definition(row: Row) -> Self {
        let kind = match row.token.table().filter(|_| !row.token.is_null()) {
            Some(Table::Assembly) => Kind::Assembly,
            Some(Table::TypeDef) => Kind::Type,
            Some(Table::Field) => Kind::Field,
            Some(Table::MethodDef) => Kind::Method,
            Some(Table::Property) => Kind::Property,
            Some(Table::Event) => Kind::Event,
            Some(Table::GenericParam) => Kind::TypeParameter,
            Some(Table::ManifestResource) => Kind::Resource,
            Some(Table::CustomAttribute) => Kind::Attribute,
            Some(Table::AssemblyRef) => Kind::Reference,
            _ => return Self::Null,
        };
        Self::handle(kind, row)
    }

    pub fn list(items: impl IntoIterator<Item = Reply>) -> Reply {
        items.into_iter().collect::<Reply<_>>().map(Self::List)
    }

    pub fn as_text(&self) -> Option<String> {
        let Self::Text(units) = self else { return None };
        Some(String::from_utf16_lossy(units))
    }

    #[inline]
    pub fn encode(&self, out: &mut Vec<u8>) {
        match self {
            Self::Null | Self::Code(_) | Self::Encoded(_) => out.push(Tag::Null as u8),
            Self::Scalar(primitive, bits) => {
                out.extend_from_slice(&[Tag::Scalar as u8, *primitive as u8]);
                out.extend_from_slice(&bits.to_le_bytes());
            }
            Self::Text(units) => put_text(out, Tag::Text, units),
            Self::Bytes(bytes) => {
                put_tagged(out, Tag::Bytes, bytes.len() as u32);
                out.extend_from_slice(bytes);
            }
            Self::List(items) => {
                put_tagged(out, Tag::List, items.len() as u32);
                items.iter().for_each(|item| item.encode(out));
            }
            Self::Handle(Handle { kind, library, id, index }) => {
                out.extend_from_slice(&[Tag::Handle as u8, *kind as u8]);
                out.put_u16(library.0);
                out.put_u32(*id);
                out.put_u32(*index);
            }
        }
    }
}

#[inline]
pub(crate) fn put_tagged(out: &mut Vec<u8>, tag: Tag, number: u32) {
    out.push(tag as u8);
    out.put_u32(number);
}

fn put_text(out: &mut Vec<u8>, tag: Tag, units: &[u16]) {
    put_tagged(out, tag, units.len() as u32);
    out.reserve(2 * units.len());
    units.iter().for_each(|&unit| out.put_u16(unit));
}

pub(crate) fn encode(reply: Reply) -> Vec<u8> {
    if let Ok(Value::Encoded(bytes)) = reply {
        return bytes;
    }
    let mut out = Vec::with_capacity(64);
    let units = |message: &str| message.encode_utf16().collect::<Vec<_>>();
    match &reply {
        Ok(value) => value.encode(&mut out),
        Err(Refusal::Argument(message)) => put_text(&mut out, Tag::BadArgument, &units(message)),
        Err(Refusal::Operation(message)) => put_text(&mut out, Tag::BadOperation, &units(message)),
    }
    out
}

pub(crate) fn verb_of(request: &[u8]) -> Option<Verb> {
    Verb::from_number(*request.first()?)
}

pub(crate) fn decode(request: &[u8]) -> Reply<(Verb, Vec<Value>)> {
    let verb = verb_of(request).ok_or_else(Refusal::protocol)?;
    let (mut cursor, mut values) = (Cursor::new(&request[1..]), Vec::new());
    while !cursor.is_empty() {
        values.push(read(&mut cursor).ok_or_else(Refusal::protocol)?);
    }
    Ok((verb, values))
}

fn read(cursor: &mut Cursor<'_>) -> Option<Value> {
    Some(match Tag::from_number(cursor.u8().ok()?)? {
        Tag::Null => Value::Null,
        Tag::Scalar => Value::Scalar(Primitive::from_code(cursor.u8().ok()?)?, cursor.u64().ok()?),
        Tag::Text => {
            let units = read_counted(cursor, 2)?.as_chunks().0.iter();
            Value::Text(units.map(|&unit| u16::from_le_bytes(unit)).collect())
        }
        Tag::Code => Value::Code(String::from_utf8(read_counted(cursor, 1)?.to_vec()).ok()?),
        Tag::Bytes => Value::Bytes(read_counted(cursor, 1)?.to_vec()),
        Tag::Handle => Value::Handle(Handle {
            kind: Kind::from_number(cursor.u8().ok()?)?,
            library: Library(cursor.u16().ok()?),
            id: cursor.u32().ok()?,
            index: cursor.u32().ok()?,
        }),
        _ => return None,
    })
}

fn read_counted<'a>(cursor: &mut Cursor<'a>, unit_size: usize) -> Option<&'a [u8]> {
    let size = (cursor.u32().ok()? as usize).checked_mul(unit_size)?;
    cursor.take(size).ok()
}

impl From<Location> for Value {
    fn from(Location { file, line, column }: Location) -> Self {
        Self::List(vec![file.into(), line.into(), column.into()])
    }
}

impl From<()> for Value {
    fn from((): ()) -> Self {
        Self::Null
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        let mut units = Vec::with_capacity(text.len());
        units.extend(text.encode_utf16());
        Self::Text(units)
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

    pub fn argument<T>(message: impl Into<String>) -> Reply<T> {
        Err(Self::Argument(message.into()))
    }

    pub fn operation<T>(message: impl Into<String>) -> Reply<T> {
        Err(Self::Operation(message.into()))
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
