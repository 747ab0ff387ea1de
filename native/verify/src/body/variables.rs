//! Compares the types of a method's locals and result by their bytes, which loads none of them (ECMA-335 II.23.2).

use weft_image::Cursor;
use weft_model::il::OperandKind;
use weft_model::signature::element::*;
use weft_model::signature::{Primitive, convention};
use weft_model::{Module, Token};

use super::outline::check_token;

/// The locals of an edited body, which start with those that it had.
#[derive(Clone, Copy)]
pub(super) struct Locals<'a> {
    pub kept: usize,
    pub count: usize,
    types: &'a [u8],
}

/// What a body has besides the result of its kept code, and the local of that very type which takes it.
#[derive(Clone, Copy)]
pub(super) struct BesidesResult<'a> {
    pub is_void: bool,
    /// The types of the added locals before that one, and after it.
    pub added: [&'a [u8]; 2],
}

impl<'a> Locals<'a> {
    pub fn of(old: (&Module, Token), new: (&'a Module, Token)) -> Option<Self> {
        let ((kept, old_types), (count, types)) = (count_and_types(old)?, count_and_types(new)?);
        (kept <= count && types.starts_with(old_types)).then_some(Self { kept, count, types })
    }

    /// `None` if `store` is no added local of the type that `signature` returns, or if a type is of a rare kind.
    pub fn besides_result(self, signature: &[u8], store: Option<u16>) -> Option<BesidesResult<'a>> {
        let result = from_result(signature)?;
        let is_void = *result.first()? == Primitive::Void as u8;
        let mut types = Cursor::new(self.types);
        take_types(&mut types, self.kept)?;
        let Some(store) = store.map(usize::from) else {
            return Some(BesidesResult { is_void, added: [types.rest(), &[]] });
        };
        let before = take_types(&mut types, store.checked_sub(self.kept)?)?;
        let stored = take_types(&mut types, 1)?;
        // No type's bytes are the start of another's.
        (store < self.count && !is_void && result.starts_with(stored))
            .then(|| BesidesResult { is_void, added: [before, types.rest()] })
    }
}

fn count_and_types((module, token): (&Module, Token)) -> Option<(usize, &[u8])> {
    if token.is_null() {
        return Some((0, &[]));
    }
    check_token(module, OperandKind::Signature, token).ok()?;
    let mut cursor = Cursor::new(module.signature_blob(token).strip_prefix(&[convention::LOCALS])?);
    Some((cursor.compressed().ok()? as usize, cursor.rest()))
}

/// A method's signature from its result on, without the modifiers of that.
fn from_result(signature: &[u8]) -> Option<&[u8]> {
    let mut cursor = Cursor::new(signature);
    if cursor.u8().ok()? & convention::GENERIC != 0 {
        cursor.compressed().ok()?;
    }
    cursor.compressed().ok()?;
    while let REQUIRED_MODIFIER | OPTIONAL_MODIFIER = cursor.peek()? {
        cursor.u8().ok()?;
        cursor.compressed().ok()?;
    }
    (cursor.peek()? != PINNED).then(|| cursor.rest())
}

/// `None` also at an array with bounds, and at a function pointer.
#[inline]
fn take_types<'a>(cursor: &mut Cursor<'a>, mut count: usize) -> Option<&'a [u8]> {
    let all = cursor.rest();
    while count > 0 {
        match cursor.u8().ok()? {
            POINTER | BY_REF | VECTOR | PINNED => {}
            REQUIRED_MODIFIER | OPTIONAL_MODIFIER => _ = cursor.compressed().ok()?,
            CLASS | VALUE_TYPE | TYPE_PARAM | METHOD_PARAM => {
                cursor.compressed().ok()?;
                count -= 1;
            }
            INSTANCE => {
                cursor.u8().ok()?;
                cursor.compressed().ok()?;
                count = (count - 1).checked_add(cursor.compressed().ok()? as usize)?;
            }
            code => {
                Primitive::from_code(code)?;
                count -= 1;
            }
        }
    }
    Some(&all[..all.len() - cursor.rest().len()])
}
