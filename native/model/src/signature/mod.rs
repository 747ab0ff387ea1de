//! Signatures as trees (ECMA-335 II.23.2). Their tokens belong to the module that they came from.

mod blobs;
pub(crate) mod codec;
pub mod element;
mod transform;

pub use blobs::map_blob_tokens;
pub(crate) use blobs::map_blob_types;

use crate::Token;

macro_rules! primitives {
    ($($name:ident = $code:literal, $keyword:literal, $size:expr;)*) => {
        /// The types that a signature spells with one byte. Each has the name of its type in `System`.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum Primitive {
            $($name = $code,)*
        }

        impl Primitive {
            pub const ALL: &'static [Self] = &[$(Self::$name),*];

            #[inline]
            pub const fn from_code(code: u8) -> Option<Self> {
                match code {
                    $($code => Some(Self::$name),)*
                    _ => None,
                }
            }

            /// The name in the `System` namespace.
            pub const fn type_name(self) -> &'static str {
                match self {
                    $(Self::$name => stringify!($name),)*
                }
            }

            /// The name in IL text.
            pub const fn keyword(self) -> &'static str {
                match self {
                    $(Self::$name => $keyword,)*
                }
            }

            /// The size in bytes, where it is the same on every platform.
            pub const fn size(self) -> Option<u32> {
                match self {
                    $(Self::$name => $size,)*
                }
            }
        }
    };
}

primitives! {
    Void = 0x01, "void", None;
    Boolean = 0x02, "bool", Some(1);
    Char = 0x03, "char", Some(2);
    SByte = 0x04, "int8", Some(1);
    Byte = 0x05, "uint8", Some(1);
    Int16 = 0x06, "int16", Some(2);
    UInt16 = 0x07, "uint16", Some(2);
    Int32 = 0x08, "int32", Some(4);
    UInt32 = 0x09, "uint32", Some(4);
    Int64 = 0x0A, "int64", Some(8);
    UInt64 = 0x0B, "uint64", Some(8);
    Single = 0x0C, "float32", Some(4);
    Double = 0x0D, "float64", Some(8);
    String = 0x0E, "string", None;
    TypedReference = 0x16, "typedref", None;
    IntPtr = 0x18, "native int", None;
    UIntPtr = 0x19, "native uint", None;
    Object = 0x1C, "object", None;
}

/// `T` is what stands for a class or a value type: a token of one module or, once resolved, its definition.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum TypeSig<T = Token> {
    Primitive(Primitive),
    Class(T),
    ValueType(T),
    Instance {
        generic: T,
        is_value_type: bool,
        arguments: Vec<Self>,
    },
    /// `!n`
    TypeParam(u32),
    /// `!!n`
    MethodParam(u32),
    /// A one-dimensional array that starts at zero.
    Vector(Box<Self>),
    Array(Box<Self>, Box<ArrayShape>),
    Pointer(Box<Self>),
    ByRef(Box<Self>),
    FunctionPointer(Box<MethodSig<T>>),
    Modified {
        is_required: bool,
        modifier: T,
        inner: Box<Self>,
    },
    Pinned(Box<Self>),
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct ArrayShape {
    pub rank: u32,
    pub sizes: Vec<u32>,
    pub lower_bounds: Vec<i32>,
}

/// The first byte of a signature.
pub mod convention {
    pub const KIND: u8 = 0x0F;
    pub const DEFAULT: u8 = 0x00;
    pub const VARARG: u8 = 0x05;
    pub const FIELD: u8 = 0x06;
    pub const LOCALS: u8 = 0x07;
    pub const PROPERTY: u8 = 0x08;
    pub const UNMANAGED: u8 = 0x09;
    pub const INSTANTIATION: u8 = 0x0A;
    pub const GENERIC: u8 = 0x10;
    pub const HAS_THIS: u8 = 0x20;
    /// `this` is the first of the listed parameters.
    pub const EXPLICIT_THIS: u8 = 0x40;
}

/// The signature of a method, a call site or a property.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct MethodSig<T = Token> {
    /// See [`convention`]. The `GENERIC` bit is left out, since it follows from `generic_count`.
    pub convention: u8,
    pub generic_count: u32,
    pub result: TypeSig<T>,
    pub params: Vec<TypeSig<T>>,
    /// At a call site with variable arguments, how many of `params` are fixed.
    pub sentinel: Option<usize>,
}

impl<T> MethodSig<T> {
    pub fn new_static(result: TypeSig<T>, params: impl Into<Vec<TypeSig<T>>>) -> Self {
        Self {
            convention: convention::DEFAULT,
            generic_count: 0,
            result,
            params: params.into(),
            sentinel: None,
        }
    }

    pub fn new_instance(result: TypeSig<T>, params: impl Into<Vec<TypeSig<T>>>) -> Self {
        Self { convention: convention::HAS_THIS, ..Self::new_static(result, params) }
    }

    /// Whether there is a `this` besides the listed parameters.
    pub fn has_implicit_this(&self) -> bool {
        has_implicit_this(self.convention)
    }

    pub fn fixed_params(&self) -> &[TypeSig<T>] {
        self.sentinel.and_then(|count| self.params.get(..count)).unwrap_or(&self.params)
    }
}

pub(crate) fn has_implicit_this(first_byte: u8) -> bool {
    first_byte & (convention::HAS_THIS | convention::EXPLICIT_THIS) == convention::HAS_THIS
}

impl<T: Copy> TypeSig<T> {
    pub const VOID: Self = Self::Primitive(Primitive::Void);
    pub const BOOLEAN: Self = Self::Primitive(Primitive::Boolean);
    pub const CHAR: Self = Self::Primitive(Primitive::Char);
    pub const INT32: Self = Self::Primitive(Primitive::Int32);
    pub const NATIVE_INT: Self = Self::Primitive(Primitive::IntPtr);
    pub const STRING: Self = Self::Primitive(Primitive::String);
    pub const OBJECT: Self = Self::Primitive(Primitive::Object);

    pub fn named(token: T, is_value_type: bool) -> Self {
        if is_value_type { Self::ValueType(token) } else { Self::Class(token) }
    }

    /// Instantiates a named type; without arguments it stays as it is.
    pub fn with_arguments(self, arguments: Vec<Self>) -> Self {
        match self {
            _ if arguments.is_empty() => self,
            Self::Class(generic) => Self::Instance { generic, is_value_type: false, arguments },
            Self::ValueType(generic) => Self::Instance { generic, is_value_type: true, arguments },
            Self::Instance { generic, is_value_type, .. } => {
                Self::Instance { generic, is_value_type, arguments }
            }
            other => other,
        }
    }

    pub fn by_ref(self) -> Self {
        Self::ByRef(Box::new(self))
    }

    pub fn vector(self) -> Self {
        Self::Vector(Box::new(self))
    }

    /// The type without its outer modifiers and `pinned`.
    pub fn unmodified(&self) -> &Self {
        let mut current = self;
        while let Self::Modified { inner, .. } | Self::Pinned(inner) = current {
            current = inner;
        }
        current
    }

    pub fn is_void(&self) -> bool {
        matches!(self.unmodified(), Self::Primitive(Primitive::Void))
    }

    /// False for a type parameter, which can stand for either kind.
    pub fn is_value_type(&self) -> bool {
        match self.unmodified() {
            Self::Primitive(it) => !matches!(it, Primitive::String | Primitive::Object),
            other => {
                matches!(other, Self::ValueType(_) | Self::Instance { is_value_type: true, .. })
            }
        }
    }

    /// The `TypeDef` or `TypeRef` of a class, a value type or an instance of one.
    pub fn token(&self) -> Option<T> {
        match *self.unmodified() {
            Self::Class(token) | Self::ValueType(token) | Self::Instance { generic: token, .. } => {
                Some(token)
            }
            _ => None,
        }
    }

    pub fn arguments(&self) -> &[Self] {
        match self.unmodified() {
            Self::Instance { arguments, .. } => arguments,
            _ => &[],
        }
    }
}
