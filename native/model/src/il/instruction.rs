use super::{Local, Op};
use crate::{Id, Row, Token, UserString};

/// A position in a body. In a body as it was read, a label's number is its IL offset.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(pub u32);

/// One of a body's lists of `switch` targets.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct SwitchTable(pub u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operand {
    None,
    /// For `ldc.i4`, `unaligned.` and `no.`.
    Int(i32),
    Long(i64),
    /// The bits of a `float32`, so that every NaN stays as it is.
    Single(u32),
    /// The bits of a `float64`.
    Double(u64),
    /// The number of an argument or a local.
    Variable(u16),
    Label(Label),
    Switch(SwitchTable),
    String(UserString),
    Token(Token),
    /// With `nop`, stands for the original code from one offset to another. See [`Module::enclose_bodies`](crate::Module::enclose_bodies).
    Verbatim(u32, u32),
}

/// An opcode in its [full](Op::full) form, with its operand.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Instruction {
    pub op: Op,
    pub operand: Operand,
}

impl Instruction {
    /// Takes any form of the opcode.
    #[inline]
    pub fn new(op: Op, operand: impl Into<Operand>) -> Self {
        let operand = match op.implied() {
            Some(value) if op.full() == Op::LdcI4 => Operand::Int(value),
            Some(number) => Operand::Variable(number as u16),
            None => operand.into(),
        };
        Self { op: op.full(), operand }
    }

    /// The operand, or null if it is no token.
    #[inline]
    pub fn token(&self) -> Token {
        match self.operand {
            Operand::Token(token) => token,
            _ => Token::NULL,
        }
    }
}

macro_rules! operands {
    ($($type:ty => |$value:pat_param| $operand:expr;)*) => {$(
        impl From<$type> for Operand {
            #[inline]
            fn from($value: $type) -> Self {
                $operand
            }
        }
    )*};
}

operands! {
    () => |()| Self::None;
    i32 => |value| Self::Int(value);
    i64 => |value| Self::Long(value);
    Local => |local| Self::Variable(local.0);
    Label => |label| Self::Label(label);
    SwitchTable => |table| Self::Switch(table);
    UserString => |literal| Self::String(literal);
    Token => |token| Self::Token(token);
}

impl<R: Row> From<Id<R>> for Operand {
    #[inline]
    fn from(id: Id<R>) -> Self {
        Self::Token(id.token())
    }
}
