//! Signatures to and from blobs.

use weft_image::metadata::Coded;
use weft_image::{Cursor, Put};

use super::element::*;
use super::{ArrayShape, MethodSig, Primitive, TypeSig, convention};
use crate::{Error, Result, Token, limits};

struct Reader<'a> {
    cursor: Cursor<'a>,
    depth: u32,
}

impl<'a> Reader<'a> {
    fn new(blob: &'a [u8]) -> Self {
        Self { cursor: Cursor::new(blob), depth: 0 }
    }

    fn expect(mut self, kind: u8, what: &str) -> Result<Self> {
        match self.cursor.u8()? {
            first if first == kind => Ok(self),
            first => Err(Error::malformed(format!(
                "a signature that starts with 0x{first:02X} is not {what}"
            ))),
        }
    }

    /// Every item takes a byte at least, so a false count runs out of bytes before it costs memory.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let count = self.cursor.compressed()? as usize;
        let mut items = Vec::with_capacity(count.min(16));
        for _ in 0..count {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn type_sig(&mut self) -> Result<TypeSig> {
        let code = self.cursor.u8()?;
        if let Some(primitive) = Primitive::from_code(code) {
            return Ok(TypeSig::Primitive(primitive));
        }
        self.depth += 1;
        if self.depth > limits::SIGNATURE_NESTING {
            return Err(Error::limit(format!(
                "a signature nests more than {} levels deep",
                limits::SIGNATURE_NESTING
            )));
        }
        let compound = self.compound(code);
        self.depth -= 1;
        compound
    }

    fn compound(&mut self, code: u8) -> Result<TypeSig> {
        Ok(match code {
            CLASS => TypeSig::Class(read_token(&mut self.cursor)?),
            VALUE_TYPE => TypeSig::ValueType(read_token(&mut self.cursor)?),
            TYPE_PARAM => TypeSig::TypeParam(self.cursor.compressed()?),
            METHOD_PARAM => TypeSig::MethodParam(self.cursor.compressed()?),
            INSTANCE => TypeSig::Instance {
                is_value_type: match self.cursor.u8()? {
                    kind @ (CLASS | VALUE_TYPE) => kind == VALUE_TYPE,
                    kind => {
                        return Err(Error::malformed(format!(
                            "element type 0x{kind:02X} cannot be generic"
                        )));
                    }
                },
                generic: read_token(&mut self.cursor)?,
                arguments: self.list(Self::type_sig)?,
            },
            VECTOR => TypeSig::Vector(self.boxed()?),
            POINTER => TypeSig::Pointer(self.boxed()?),
            BY_REF => TypeSig::ByRef(self.boxed()?),
            PINNED => TypeSig::Pinned(self.boxed()?),
            ARRAY => TypeSig::Array(
                self.boxed()?,
                Box::new(ArrayShape {
                    rank: self.cursor.compressed()?,
                    sizes: self.list(|reader| reader.cursor.compressed())?,
                    lower_bounds: self.list(|reader| reader.cursor.compressed_signed())?,
                }),
            ),
            FUNCTION_POINTER => TypeSig::FunctionPointer(Box::new(self.method_sig()?)),
            REQUIRED_MODIFIER | OPTIONAL_MODIFIER => TypeSig::Modified {
                is_required: code == REQUIRED_MODIFIER,
                modifier: read_token(&mut self.cursor)?,
                inner: self.boxed()?,
            },
            _ => return Err(Error::malformed(format!("0x{code:02X} is not an element type"))),
        })
    }

    fn boxed(&mut self) -> Result<Box<TypeSig>> {
        self.type_sig().map(Box::new)
    }

    fn method_sig(&mut self) -> Result<MethodSig> {
        let (first, generic_count, count) = read_method_header(&mut self.cursor)?;
        let result = self.type_sig()?;
        let (mut params, mut sentinel) = (Vec::with_capacity(count.min(16) as usize), None);
        for _ in 0..count {
            if sentinel.is_none() && self.cursor.peek() == Some(SENTINEL) {
                self.cursor.u8()?;
                sentinel = Some(params.len());
            }
            params.push(self.type_sig()?);
        }
        Ok(MethodSig {
            convention: first & !convention::GENERIC,
            generic_count,
            result,
            params,
            sentinel,
        })
    }
}

/// The first byte, the number of generic parameters and the number of parameters.
#[inline]
pub(crate) fn read_method_header(cursor: &mut Cursor<'_>) -> Result<(u8, u32, u32)> {
    let first = cursor.u8()?;
    if matches!(
        first & convention::KIND,
        convention::FIELD | convention::LOCALS | convention::INSTANTIATION
    ) {
        return Err(Error::malformed(format!(
            "a signature that starts with 0x{first:02X} is not a method's"
        )));
    }
    let generic_count = if first & convention::GENERIC == 0 { 0 } else { cursor.compressed()? };
    Ok((first, generic_count, cursor.compressed()?))
}

#[inline]
pub(crate) fn read_token(cursor: &mut Cursor<'_>) -> Result<Token> {
    let coded = cursor.compressed()?;
    let token = Coded::TypeDefOrRef.decode(coded).filter(|token| !token.is_null());
    token.ok_or_else(|| Error::malformed(format!("0x{coded:X} in a signature names no type")))
}

pub(super) fn put_token(blob: &mut Vec<u8>, token: Token) {
    // A token of another table becomes null, which the verifier reports.
    blob.put_compressed(Coded::TypeDefOrRef.encode(token).unwrap_or(0));
}

fn put_list(blob: &mut Vec<u8>, types: &[TypeSig]) {
    blob.put_compressed(types.len() as u32);
    types.iter().for_each(|item| item.encode_into(blob));
}

fn blob_of(first: &[u8], write: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut blob = Vec::with_capacity(16);
    blob.extend_from_slice(first);
    write(&mut blob);
    blob
}

impl TypeSig {
    /// Reads the blob of a `TypeSpec`.
    pub fn decode(blob: &[u8]) -> Result<Self> {
        Reader::new(blob).type_sig()
    }

    pub fn decode_field(blob: &[u8]) -> Result<Self> {
        Reader::new(blob).expect(convention::FIELD, "a field's")?.type_sig()
    }

    pub fn decode_locals(blob: &[u8]) -> Result<Vec<Self>> {
        Reader::new(blob).expect(convention::LOCALS, "a list of locals")?.list(Reader::type_sig)
    }

    pub fn decode_instantiation(blob: &[u8]) -> Result<Vec<Self>> {
        Reader::new(blob)
            .expect(convention::INSTANTIATION, "a list of type arguments")?
            .list(Reader::type_sig)
    }

    pub fn encode(&self) -> Vec<u8> {
        blob_of(&[], |blob| self.encode_into(blob))
    }

    pub fn encode_as_field(&self) -> Vec<u8> {
        blob_of(&[convention::FIELD], |blob| self.encode_into(blob))
    }

    pub fn encode_as_locals(locals: &[Self]) -> Vec<u8> {
        blob_of(&[convention::LOCALS], |blob| put_list(blob, locals))
    }

    pub fn encode_as_instantiation(arguments: &[Self]) -> Vec<u8> {
        blob_of(&[convention::INSTANTIATION], |blob| put_list(blob, arguments))
    }

    pub fn encode_into(&self, blob: &mut Vec<u8>) {
        blob.push(self.element_type());
        match self {
            Self::Primitive(_) => {}
            Self::Class(token) | Self::ValueType(token) => put_token(blob, *token),
            Self::TypeParam(number) | Self::MethodParam(number) => blob.put_compressed(*number),
            Self::Instance { generic, is_value_type, arguments } => {
                Self::named(*generic, *is_value_type).encode_into(blob);
                put_list(blob, arguments);
            }
            Self::Vector(inner)
            | Self::Pointer(inner)
            | Self::ByRef(inner)
            | Self::Pinned(inner) => inner.encode_into(blob),
            Self::Array(element, shape) => {
                element.encode_into(blob);
                blob.put_compressed(shape.rank);
                blob.put_compressed(shape.sizes.len() as u32);
                shape.sizes.iter().for_each(|&size| blob.put_compressed(size));
                blob.put_compressed(shape.lower_bounds.len() as u32);
                shape.lower_bounds.iter().for_each(|&bound| blob.put_compressed_signed(bound));
            }
            Self::FunctionPointer(signature) => signature.encode_into(blob),
            Self::Modified { modifier, inner, .. } => {
                put_token(blob, *modifier);
                inner.encode_into(blob);
            }
        }
    }

    fn element_type(&self) -> u8 {
        match self {
            Self::Primitive(primitive) => *primitive as u8,
            Self::Class(_) => CLASS,
            Self::ValueType(_) => VALUE_TYPE,
            Self::Instance { .. } => INSTANCE,
            Self::TypeParam(_) => TYPE_PARAM,
            Self::MethodParam(_) => METHOD_PARAM,
            Self::Vector(_) => VECTOR,
            Self::Array(..) => ARRAY,
            Self::Pointer(_) => POINTER,
            Self::ByRef(_) => BY_REF,
            Self::FunctionPointer(_) => FUNCTION_POINTER,
            Self::Modified { is_required: true, .. } => REQUIRED_MODIFIER,
            Self::Modified { is_required: false, .. } => OPTIONAL_MODIFIER,
            Self::Pinned(_) => PINNED,
        }
    }
}

impl MethodSig {
    pub fn decode(blob: &[u8]) -> Result<Self> {
        Reader::new(blob).method_sig()
    }

    /// Reads only as far as the result.
    pub fn decode_result(blob: &[u8]) -> Result<TypeSig> {
        let mut reader = Reader::new(blob);
        read_method_header(&mut reader.cursor)?;
        reader.type_sig()
    }

    pub fn encode(&self) -> Vec<u8> {
        blob_of(&[], |blob| self.encode_into(blob))
    }

    fn encode_into(&self, blob: &mut Vec<u8>) {
        if self.generic_count == 0 {
            blob.push(self.convention);
        } else {
            blob.push(self.convention | convention::GENERIC);
            blob.put_compressed(self.generic_count);
        }
        blob.put_compressed(self.params.len() as u32);
        self.result.encode_into(blob);
        for (index, param) in self.params.iter().enumerate() {
            if self.sentinel == Some(index) {
                blob.push(SENTINEL);
            }
            param.encode_into(blob);
        }
    }
}
