//! The first byte of each type that is no [`Primitive`](super::Primitive) (ECMA-335 II.23.1.16).

pub const POINTER: u8 = 0x0F;
pub const BY_REF: u8 = 0x10;
pub const VALUE_TYPE: u8 = 0x11;
pub const CLASS: u8 = 0x12;
pub const TYPE_PARAM: u8 = 0x13;
pub const ARRAY: u8 = 0x14;
pub const INSTANCE: u8 = 0x15;
pub const FUNCTION_POINTER: u8 = 0x1B;
pub const VECTOR: u8 = 0x1D;
pub const METHOD_PARAM: u8 = 0x1E;
pub const REQUIRED_MODIFIER: u8 = 0x1F;
pub const OPTIONAL_MODIFIER: u8 = 0x20;
pub const SENTINEL: u8 = 0x41;
pub const PINNED: u8 = 0x45;
