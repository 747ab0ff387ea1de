//! Rewrites a blob of any format that holds types.

use weft_image::Cursor;
use weft_image::metadata::BlobFormat;

use super::codec::{put_token, read_token};
use super::element::{CLASS, OPTIONAL_MODIFIER, REQUIRED_MODIFIER, VALUE_TYPE};
use super::{MethodSig, Primitive, TypeSig, convention};
use crate::{Error, Token};

/// Replaces each outermost type of a signature. A blob of another format comes back as it is.
pub(crate) fn map_blob_types<E: From<Error>>(
    format: BlobFormat,
    blob: &[u8],
    map: &mut dyn FnMut(&TypeSig) -> Result<TypeSig, E>,
) -> Result<Vec<u8>, E> {
    let mut map_all =
        |types: Vec<TypeSig>| types.iter().map(&mut *map).collect::<Result<Vec<_>, E>>();
    Ok(match (format, blob.first().copied()) {
        (_, None) => Vec::new(),
        (BlobFormat::Signature, Some(convention::LOCALS)) => {
            TypeSig::encode_as_locals(&map_all(TypeSig::decode_locals(blob)?)?)
        }
        (BlobFormat::Signature, Some(convention::INSTANTIATION)) => {
            TypeSig::encode_as_instantiation(&map_all(TypeSig::decode_instantiation(blob)?)?)
        }
        (BlobFormat::Signature, Some(convention::FIELD)) => {
            map(&TypeSig::decode_field(blob)?)?.encode_as_field()
        }
        (BlobFormat::Signature, _) => MethodSig::decode(blob)?.try_map_types(map)?.encode(),
        (BlobFormat::Type, _) => map(&TypeSig::decode(blob)?)?.encode(),
        _ => blob.to_vec(),
    })
}

/// Replaces each token of a signature or of a local constant. A blob of another format comes back as it is.
pub fn map_blob_tokens<E: From<Error>>(
    format: BlobFormat,
    blob: &[u8],
    map: &mut dyn FnMut(Token) -> Result<Token, E>,
) -> Result<Vec<u8>, E> {
    match format {
        BlobFormat::LocalConstant => map_local_constant(blob, map),
        _ => map_blob_types(format, blob, &mut |of| of.try_map_tokens(map)),
    }
}

/// Modifiers come first. A class or a struct stands before its value, and an enum after it.
fn map_local_constant<E: From<Error>>(
    blob: &[u8],
    map: &mut dyn FnMut(Token) -> Result<Token, E>,
) -> Result<Vec<u8>, E> {
    let (mut cursor, mut mapped) = (Cursor::new(blob), Vec::new());
    loop {
        let code = cursor.u8()?;
        mapped.push(code);
        let value_size = Primitive::from_code(code).and_then(Primitive::size);
        mapped.extend_from_slice(cursor.take(value_size.unwrap_or(0) as usize)?);
        let is_modifier = matches!(code, REQUIRED_MODIFIER | OPTIONAL_MODIFIER);
        let is_enum = value_size.is_some() && !cursor.is_empty();
        if is_modifier || is_enum || matches!(code, CLASS | VALUE_TYPE) {
            put_token(&mut mapped, map(read_token(&mut cursor)?)?);
        }
        if !is_modifier {
            mapped.extend_from_slice(cursor.rest());
            return Ok(mapped);
        }
    }
}
