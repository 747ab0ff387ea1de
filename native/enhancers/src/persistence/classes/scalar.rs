//! The types that fit one column.

use weft_model::signature::{Primitive, TypeSig};
use weft_model::{Home, Resolver, Unresolved};

/// The types that have the same SQL type.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::persistence) enum Scalar {
    Int16,
    Int32,
    Int64,
    Boolean,
    Single,
    Double,
    Decimal,
    Text,
    Guid,
    DateTime,
    DateTimeOffset,
    TimeSpan,
    Date,
    Time,
    Bytes,
}

const SYSTEM_STRUCTS: [(&str, Scalar); 7] = [
    ("Decimal", Scalar::Decimal),
    ("Guid", Scalar::Guid),
    ("DateTime", Scalar::DateTime),
    ("DateTimeOffset", Scalar::DateTimeOffset),
    ("TimeSpan", Scalar::TimeSpan),
    ("DateOnly", Scalar::Date),
    ("TimeOnly", Scalar::Time),
];

impl Scalar {
    pub(super) fn of(resolver: Resolver<'_, '_>, of: &TypeSig) -> Result<Option<Self>, Unresolved> {
        Ok(match *of {
            TypeSig::Primitive(primitive) => Self::of_primitive(primitive),
            TypeSig::Vector(ref item) => {
                (**item == TypeSig::Primitive(Primitive::Byte)).then_some(Self::Bytes)
            }
            TypeSig::ValueType(token) => {
                let is_it = |name: &str| resolver.own.is_type(token, "System", name);
                if let Some(&(_, scalar)) = SYSTEM_STRUCTS.iter().find(|(name, _)| is_it(name)) {
                    return Ok(Some(scalar));
                }
                let definition = resolver.resolve_type(Home::Own, token)?;
                if !resolver.module(definition.home).is_enum(definition.id) {
                    return Ok(None);
                }
                Self::of_primitive(resolver.underlying_type(definition)?)
            }
            _ => None,
        })
    }

    /// SQL has no unsigned types, so those take the next wider one.
    fn of_primitive(primitive: Primitive) -> Option<Self> {
        Some(match primitive {
            Primitive::SByte | Primitive::Byte | Primitive::Int16 => Self::Int16,
            Primitive::UInt16 | Primitive::Int32 => Self::Int32,
            Primitive::UInt32 | Primitive::Int64 => Self::Int64,
            Primitive::UInt64 => Self::Decimal,
            Primitive::Boolean => Self::Boolean,
            Primitive::Single => Self::Single,
            Primitive::Double => Self::Double,
            Primitive::String | Primitive::Char => Self::Text,
            _ => return None,
        })
    }

    /// For the attribute `type`.
    pub const WORDS: [(&str, Self); 15] = [
        ("int16", Self::Int16),
        ("int32", Self::Int32),
        ("int64", Self::Int64),
        ("boolean", Self::Boolean),
        ("single", Self::Single),
        ("double", Self::Double),
        ("decimal", Self::Decimal),
        ("text", Self::Text),
        ("guid", Self::Guid),
        ("dateTime", Self::DateTime),
        ("dateTimeOffset", Self::DateTimeOffset),
        ("timeSpan", Self::TimeSpan),
        ("date", Self::Date),
        ("time", Self::Time),
        ("bytes", Self::Bytes),
    ];

    pub fn word(self) -> &'static str {
        Self::WORDS[self as usize].0
    }

    /// Whether values of the two can be compared, as a foreign key is with its key.
    pub fn is_like(self, other: Self) -> bool {
        self == other || self.is_integer() && other.is_integer()
    }

    pub fn has_length(self) -> bool {
        matches!(self, Self::Text | Self::Bytes)
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Int16 | Self::Int32 | Self::Int64)
    }

    /// Whether a member of this type is the key just by being named `Id`.
    pub fn is_usual_key(self, field_type: &TypeSig) -> bool {
        match field_type {
            TypeSig::Primitive(primitive) => self.is_integer() || *primitive == Primitive::String,
            TypeSig::ValueType(_) => self == Self::Guid,
            _ => false,
        }
    }
}
