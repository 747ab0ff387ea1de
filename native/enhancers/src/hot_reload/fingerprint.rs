//! A hash that tells an edited body from one that the compiler has only written again, with other tokens and locals.
//!
//! `Fingerprint.cs` computes the same in the running program.

use weft_model::il::{Instruction, Operand, OperandKind};
use weft_model::{MethodId, Module, Result};

/// The compiler chooses these anew.
const IGNORED: [&str; 6] = ["nop", "br", "leave", "ldloc", "ldloca", "stloc"];

/// FNV-1a, by whole numbers.
pub(super) struct Hash(pub u32);

impl Default for Hash {
    fn default() -> Self {
        Self(0x811C_9DC5)
    }
}

impl Hash {
    pub fn add(&mut self, numbers: impl IntoIterator<Item = impl Into<u32>>) {
        for number in numbers {
            self.0 = (self.0 ^ number.into()).wrapping_mul(0x0100_0193);
        }
    }
}

pub(super) fn of(module: &Module, method: MethodId) -> Result<u32> {
    let mut hash = Hash::default();
    for decoded in module.raw_body(method)?.iter().flat_map(|body| body.instructions()) {
        let Instruction { op, operand } = decoded?.instruction;
        let stem = op.mnemonic().split('.').next().unwrap_or_default();
        if IGNORED.contains(&stem) {
            continue;
        }
        hash.add(stem.bytes());
        match operand {
            Operand::Int(number) if stem == "ldc" => hash.add([number as u32]),
            Operand::Single(bits) => hash.add([bits]),
            Operand::Long(number) => hash.add([number as u32, (number >> 32) as u32]),
            Operand::Double(bits) => hash.add([bits as u32, (bits >> 32) as u32]),
            Operand::String(text) => hash.add(module.user_string(text)?),
            Operand::Token(token)
                if matches!(op.operand(), OperandKind::Field | OperandKind::Method) =>
            {
                let name = module.member_parts(token).map_or("", |(_, name)| module.string(name));
                // A name that the compiler made up can carry the number of the edit.
                if !name.contains(['<', '$']) {
                    hash.add(name.encode_utf16());
                }
            }
            _ => {}
        }
    }
    Ok(hash.0)
}

/// False for a body with an array's data or a large `switch` of strings, which the compiler writes otherwise in an edit.
pub(super) fn is_stable(module: &Module, method: MethodId) -> Result<bool> {
    let body = module.raw_body(method)?;
    let mut instructions = body.iter().flat_map(|body| body.instructions().flatten());
    Ok(!instructions.any(|it| {
        let owner = module.member_parts(it.instruction.token()).map(|(owner, _)| owner);
        let name = owner.and_then(|owner| module.type_name_parts(owner));
        name.is_some_and(|(_, name)| {
            module.string(name).starts_with("<PrivateImplementationDetails>")
        })
    }))
}
