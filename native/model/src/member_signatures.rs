//! The signatures behind a module's tokens.

use weft_image::Cursor;

use crate::signature::codec::{read_method_header, read_token};
use crate::signature::element::{INSTANCE, OPTIONAL_MODIFIER, REQUIRED_MODIFIER};
use crate::signature::{MethodSig, Primitive, TypeSig};
use crate::{Blob, Error, Id, Module, Result, Table, Token, TypeDefId, rows};

/// What a call does to the stack.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CallShape {
    pub has_implicit_this: bool,
    pub params: u32,
    pub has_result: bool,
}

impl Module {
    /// The signature of a field, a method, a property, a reference to one, or a stand-alone signature.
    /// For a `MethodSpec` it is that of the generic method; for any other token it is empty.
    #[inline]
    pub fn signature_blob(&self, token: Token) -> &[u8] {
        let token = self.uninstantiated(token);
        let row = token.row();
        self.blob(match token.table() {
            Some(Table::MethodDef) => self.get::<rows::MethodDef>(Id::new(row)).signature,
            Some(Table::MemberRef) => self.get::<rows::MemberRef>(Id::new(row)).signature,
            Some(Table::Field) => self.get::<rows::Field>(Id::new(row)).signature,
            Some(Table::Property) => self.get::<rows::Property>(Id::new(row)).signature,
            Some(Table::StandAloneSig) => self.get::<rows::StandAloneSig>(Id::new(row)).signature,
            _ => Blob(0),
        })
    }

    /// The signature as declared, with `!n` and `!!n` in place.
    pub fn method_sig(&self, token: Token) -> Result<MethodSig> {
        MethodSig::decode(self.signature_blob(token)).map_err(in_signature_of(token))
    }

    /// The signature as a call through this token sees it, with the token's type arguments put in.
    pub fn call_sig(&self, token: Token) -> Result<MethodSig> {
        let parent = self
            .member_parts(token)
            .map(|(parent, _)| parent)
            .filter(|it| it.table() == Some(Table::TypeSpec));
        let parent = parent.map(|parent| self.type_of(parent)).transpose()?;
        let type_arguments = parent.as_ref().map_or(&[][..], TypeSig::arguments);
        self.method_sig(token)?.instantiate(type_arguments, &self.method_arguments(token)?)
    }

    /// The type arguments of a `MethodSpec`; none for any other token.
    pub fn method_arguments(&self, token: Token) -> Result<Vec<TypeSig>> {
        token.id::<rows::MethodSpec>().map_or(Ok(Vec::new()), |id| {
            TypeSig::decode_instantiation(self.blob(self.get(id).instantiation))
                .map_err(in_signature_of(token))
        })
    }

    /// Reads no more of the signature than the stack effect needs.
    #[inline]
    pub fn call_shape(&self, token: Token) -> Result<CallShape> {
        let mut cursor = Cursor::new(self.signature_blob(token));
        let (first, _, params) = read_method_header(&mut cursor).map_err(in_signature_of(token))?;
        let mut result = cursor.u8()?;
        while matches!(result, REQUIRED_MODIFIER | OPTIONAL_MODIFIER) {
            cursor.compressed()?;
            result = cursor.u8()?;
        }
        Ok(CallShape {
            has_implicit_this: crate::signature::has_implicit_this(first),
            params,
            has_result: result != Primitive::Void as u8,
        })
    }

    pub fn field_type(&self, token: Token) -> Result<TypeSig> {
        TypeSig::decode_field(self.signature_blob(token)).map_err(in_signature_of(token))
    }

    /// The type that a `TypeDef`, `TypeRef` or `TypeSpec` names. A `TypeRef` does not say whether it is a
    /// value type and comes back as a class; resolve it where that matters.
    pub fn type_of(&self, token: Token) -> Result<TypeSig> {
        match token.table().filter(|_| self.contains(token)) {
            Some(Table::TypeDef) => Ok(self.type_sig(Id::new(token.row()))),
            Some(Table::TypeRef) => Ok(TypeSig::Class(token)),
            Some(Table::TypeSpec) => {
                let row: rows::TypeSpec = self.get(Id::new(token.row()));
                TypeSig::decode(self.blob(row.signature)).map_err(in_signature_of(token))
            }
            _ => Err(Error::malformed(format!("{token} is not a type"))),
        }
    }

    /// The generic type that a `TypeSpec` instantiates; any other token as it is.
    pub fn generic_definition(&self, token: Token) -> Token {
        match token.id::<rows::TypeSpec>().map(|id| self.blob(self.get(id).signature)) {
            Some([INSTANCE, _, rest @ ..]) => read_token(&mut Cursor::new(rest)).unwrap_or(token),
            _ => token,
        }
    }

    /// A type of this module, without arguments.
    pub fn type_sig(&self, id: TypeDefId) -> TypeSig {
        TypeSig::named(id.token(), self.is_value_type(id))
    }

    /// `!0`, `!1` and so on, for each generic parameter of the type.
    pub fn own_type_arguments(&self, id: TypeDefId) -> Vec<TypeSig> {
        (0..self.generic_params(id).count() as u32).map(TypeSig::TypeParam).collect()
    }

    /// A type as its own code sees it, instantiated over its own parameters.
    pub fn self_type(&self, id: TypeDefId) -> TypeSig {
        self.type_sig(id).with_arguments(self.own_type_arguments(id))
    }
}

fn in_signature_of(token: Token) -> impl Fn(Error) -> Error {
    move |error| error.within(format_args!("the signature of {token}"))
}
