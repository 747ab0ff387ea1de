//! Method bodies: [`RawBody`] reads one in place, and [`Body`] is the form to edit.

mod access;
mod assemble;
mod body;
mod decode;
mod encode;
mod instruction;
mod opcode;
mod raw;
mod skim;
mod stack;

pub use access::ROUND as PARALLEL_BODIES;
pub use body::{Body, DebugInfo, Handler, HandlerKind, Item, Local, Locals, Scope, Span};
pub use instruction::{Instruction, Label, Operand, SwitchTable};
pub use opcode::{Flow, Op, OperandKind};
pub(crate) use raw::literal_token;
pub use raw::{Decoded, Instructions, RawBody, as_literal};
pub use weft_image::symbols::{AsyncSteps, Await, SourceSpan};
