//! Values that are known during the build, and the code that makes them at run time.

use weft_model::attribute::{ArgumentType, TypeName, Value};
use weft_model::il::{Body, Op, Operand};
use weft_model::signature::{MethodSig, Primitive, TypeSig};
use weft_model::{Home, Module, Unresolved};
use weft_toolkit::Failure;
use weft_toolkit::types::Types;
use weft_toolkit::types::{Index, Type};

#[derive(Debug, Clone)]
pub(super) enum Literal<'r> {
    Null,
    /// The default of the parameter's type.
    Default,
    Scalar(Primitive, u64),
    Text(String),
    Type(Type<'r>),
    Array(Type<'r>, Vec<Literal<'r>>),
    Boxed(Type<'r>, Box<Literal<'r>>),
    Nullable(Type<'r>, Box<Literal<'r>>),
    Converted(Op, Box<Literal<'r>>),
}

impl<'r> Literal<'r> {
    /// The default value of a parameter of type `of`, from its `Constant` row.
    pub fn of_constant(blob: &[u8], element_type: u8, of: &Type<'r>) -> Option<Self> {
        let Some(primitive) = Primitive::from_code(element_type) else {
            return Some(Self::Default);
        };
        if primitive == Primitive::String {
            let units: Vec<_> =
                blob.as_chunks().0.iter().map(|&unit| u16::from_le_bytes(unit)).collect();
            return Some(Self::Text(String::from_utf16_lossy(&units)));
        }
        let bits =
            blob.iter().rev().fold(0, |bits: u64, &byte| bits.wrapping_shl(8) | u64::from(byte));
        let scalar = Self::Scalar(primitive, bits);
        Some(match of {
            Type::Primitive(Primitive::IntPtr) => Self::Converted(Op::ConvI, scalar.into()),
            Type::Primitive(Primitive::UIntPtr) => Self::Converted(Op::ConvU, scalar.into()),
            Type::Instance { arguments, .. } => Self::Nullable(
                of.clone(),
                Self::of_constant(blob, element_type, arguments.first()?)?.into(),
            ),
            _ => scalar,
        })
    }

    /// The types that the code of [`Self::emit`] names.
    pub fn types(&self) -> Vec<&Type<'r>> {
        match self {
            Self::Type(of) | Self::Boxed(of, _) => vec![of],
            Self::Array(of, items) => items.iter().flat_map(Self::types).chain([of]).collect(),
            _ => Vec::new(),
        }
    }

    /// An argument of type `of` in an attribute of `home`.
    pub fn of_argument(
        types: Types<'_, 'r>,
        home: Home<'r>,
        value: &Value,
        of: &Type<'r>,
    ) -> Result<Self, Unresolved> {
        Ok(match (value, of) {
            (&Value::Scalar(primitive, bits), _) => Self::Scalar(primitive, bits),
            (Value::String(Some(text)), _) => {
                Self::Text(String::from_utf8_lossy(text).into_owned())
            }
            (Value::Type(Some(name)), _) => Self::Type(types.named(home, &TypeName::parse(name)?)?),
            (Value::Vector(Some(items)), Type::Vector(element)) => {
                let items = items.iter().map(|item| Self::of_argument(types, home, item, element));
                Self::Array((**element).clone(), items.collect::<Result<_, _>>()?)
            }
            (Value::Boxed(of, value), _) => {
                let of = argument_type(types, home, of)?;
                match Self::of_argument(types, home, value, &of)? {
                    scalar @ Self::Scalar(..) => Self::Boxed(of, scalar.into()),
                    reference => reference,
                }
            }
            _ => Self::Null,
        })
    }

    /// Pushes the value. [`Self::Default`] is left to the caller, who knows the type.
    pub fn emit(
        &self,
        index: &Index<'r>,
        module: &mut Module,
        body: &mut Body,
    ) -> Result<(), Failure> {
        match self {
            Self::Null | Self::Default => body.emit(Op::Ldnull, ()),
            &Self::Scalar(primitive, bits) => match primitive {
                Primitive::Single => body.emit(Op::LdcR4, Operand::Single(bits as u32)),
                Primitive::Double => body.emit(Op::LdcR8, Operand::Double(bits)),
                Primitive::Int64 | Primitive::UInt64 => {
                    body.emit(Op::LdcI8, Operand::Long(bits as i64))
                }
                Primitive::SByte => body.emit(Op::LdcI4, i32::from(bits as i8)),
                Primitive::Int16 => body.emit(Op::LdcI4, i32::from(bits as i16)),
                _ => body.emit(Op::LdcI4, bits as i32),
            },
            Self::Text(text) => body.emit(Op::Ldstr, module.literal(text)?),
            Self::Type(of) => {
                let mut import = index.importer(module);
                let from_handle = import.type_from_handle()?;
                body.emit(Op::Ldtoken, import.token(of)?).emit(Op::Call, from_handle)
            }
            Self::Array(element, items) => {
                let element = index.importer(module).token(element)?;
                body.emit(Op::LdcI4, items.len() as i32).emit(Op::Newarr, element);
                for (position, item) in (0..).zip(items) {
                    item.emit(index, module, body.emit(Op::Dup, ()).emit(Op::LdcI4, position))?;
                    body.emit(Op::Stelem, element);
                }
                body
            }
            Self::Converted(op, value) => {
                value.emit(index, module, body)?;
                body.emit(*op, ())
            }
            Self::Nullable(of, value) => {
                value.emit(index, module, body)?;
                let (parent, signature) = (
                    index.importer(module).token(of)?,
                    MethodSig::new_instance(TypeSig::VOID, [TypeSig::TypeParam(0)]),
                );
                body.emit(Op::Newobj, module.method_ref(parent, ".ctor", &signature))
            }
            Self::Boxed(of, value) => {
                value.emit(index, module, body)?;
                body.emit(Op::Box, index.importer(module).token(of)?)
            }
        };
        Ok(())
    }
}

pub(super) fn argument_type<'r>(
    types: Types<'_, 'r>,
    home: Home<'r>,
    of: &ArgumentType,
) -> Result<Type<'r>, Unresolved> {
    Ok(match of {
        &ArgumentType::Primitive(primitive) => Type::Primitive(primitive),
        ArgumentType::Type => types.signature(&types.core("System", "Type", Vec::new())?),
        ArgumentType::Object => Type::OBJECT,
        ArgumentType::Enum { name, .. } => types.named(home, &TypeName::parse(name)?)?,
        ArgumentType::Vector(element) => argument_type(types, home, element)?.vector(),
    })
}
