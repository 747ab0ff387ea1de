//! Custom attributes and their arguments (ECMA-335 II.23.3).

mod decode;
mod encode;
mod named_types;
mod type_name;

pub use type_name::{TypeName, TypeSuffix};
use weft_image::Cursor;

use crate::signature::{Primitive, TypeSig};
use crate::{CustomAttributeId, Module, Token, rows};

/// The blob of an attribute without arguments.
pub const NO_ARGUMENTS: &[u8] = &[1, 0, 0, 0];

const PROLOG: [u8; 2] = [1, 0];
const NULL_STRING: u8 = 0xFF;
const VECTOR: u8 = 0x1D;
const TYPE: u8 = 0x50;
const BOXED: u8 = 0x51;
const FIELD: u8 = 0x53;
const PROPERTY: u8 = 0x54;
const ENUM: u8 = 0x55;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Arguments {
    pub fixed: Vec<Value>,
    pub named: Vec<NamedArgument>,
}

impl Arguments {
    /// The first argument, if it is an integer, a `bool`, a `char` or an enum.
    pub fn first_integer(&self) -> Option<i64> {
        self.fixed.first()?.as_integer()
    }

    pub fn named(&self, name: &str) -> Option<&Value> {
        self.named.iter().find(|argument| argument.name == name).map(|argument| &argument.value)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NamedArgument {
    /// Otherwise it sets a property.
    pub is_field: bool,
    pub name: String,
    pub argument_type: ArgumentType,
    pub value: Value,
}

/// The type of an argument, as a blob spells it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ArgumentType {
    /// A number, `bool`, `char` or `string`.
    Primitive(Primitive),
    Type,
    Object,
    Enum {
        name: String,
        underlying: Primitive,
    },
    Vector(Box<ArgumentType>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Value {
    /// A number, `bool`, `char` or enum: its bits, not sign-extended.
    Scalar(Primitive, u64),
    /// UTF-8, except that compilers also encode lone surrogates.
    String(Option<Vec<u8>>),
    /// See [`TypeName`].
    Type(Option<String>),
    Vector(Option<Vec<Value>>),
    /// The value of an `object` parameter.
    Boxed(ArgumentType, Box<Value>),
}

impl Value {
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) => std::str::from_utf8(text.as_deref()?).ok(),
            Self::Type(name) => name.as_deref(),
            Self::Boxed(_, value) => value.as_str(),
            _ => None,
        }
    }

    /// An integer, `bool`, `char` or enum.
    pub fn as_integer(&self) -> Option<i64> {
        match *self {
            Self::Scalar(Primitive::SByte, bits) => Some((bits as i8).into()),
            Self::Scalar(Primitive::Int16, bits) => Some((bits as i16).into()),
            Self::Scalar(Primitive::Int32, bits) => Some((bits as i32).into()),
            Self::Scalar(Primitive::Single | Primitive::Double, _) => None,
            Self::Scalar(_, bits) => Some(bits as i64),
            Self::Boxed(_, ref value) => value.as_integer(),
            _ => None,
        }
    }
}

impl Module {
    pub fn attributes(&self, parent: impl Into<Token>) -> impl Iterator<Item = CustomAttributeId> {
        self.rows_about(parent).map(|(id, _)| id)
    }

    /// The attribute's `TypeDef` or `TypeRef`, or its `TypeSpec` if it is generic.
    pub fn attribute_type(&self, attribute: CustomAttributeId) -> Token {
        self.member_parts(self.get(attribute).constructor).map_or(Token::NULL, |(parent, _)| parent)
    }

    /// False if the attribute sets no field or property of that name. Unlike decoding, this needs no references.
    pub fn may_set(&self, attribute: CustomAttributeId, name: &str) -> bool {
        self.blob(self.get(attribute).value).windows(name.len()).any(|it| it == name.as_bytes())
    }

    pub fn find_attribute(
        &self,
        parent: impl Into<Token>,
        namespace: &str,
        name: &str,
    ) -> Option<CustomAttributeId> {
        self.attributes(parent)
            .find(|&attribute| self.is_type(self.attribute_type(attribute), namespace, name))
    }

    /// Whether the row has the attribute of that name in `System.Runtime.CompilerServices`.
    pub fn has_compiler_attribute(&self, parent: impl Into<Token>, name: &str) -> bool {
        self.find_attribute(parent, "System.Runtime.CompilerServices", name).is_some()
    }

    /// Every use of one attribute type in the module.
    pub fn attributes_of_type(&self, namespace: &str, name: &str) -> Vec<CustomAttributeId> {
        let referenced = self
            .ids::<rows::TypeRef>()
            .map(Token::from)
            .filter(|&it| self.is_type(it, namespace, name));
        let types: Vec<Token> =
            referenced.chain(self.find_type(namespace, name).map(Token::from)).collect();
        if types.is_empty() {
            return Vec::new();
        }
        self.attributes_where(|of| types.contains(&of))
    }

    /// Every use of the [attribute types](Self::attribute_type) that pass a test.
    pub fn attributes_where(&self, is_wanted: impl Fn(Token) -> bool) -> Vec<CustomAttributeId> {
        // Thousands of attributes share a few constructors, which are kept by their low bits.
        let mut recent = [None; 256];
        let has_wanted_type = |&attribute: &CustomAttributeId| {
            let constructor = self.get(attribute).constructor;
            match &mut recent[usize::from(constructor.0 as u8)] {
                Some((known, answer)) if *known == constructor => *answer,
                other => other.insert((constructor, is_wanted(self.attribute_type(attribute)))).1,
            }
        };
        self.ids().filter(has_wanted_type).collect()
    }

    /// The first argument, if it is a string or a type. This needs no references.
    pub fn attribute_text(&self, attribute: CustomAttributeId) -> Option<&str> {
        let row = self.get(attribute);
        match *self.method_sig(row.constructor).ok()?.params.first()? {
            TypeSig::Primitive(Primitive::String) => {}
            TypeSig::Class(token) if self.is_type(token, "System", "Type") => {}
            _ => return None,
        }
        std::str::from_utf8(
            Cursor::new(self.blob(row.value).strip_prefix(&PROLOG)?).counted().ok()?,
        )
        .ok()
    }
}
