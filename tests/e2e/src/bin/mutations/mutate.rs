//! Changes one thing in each method, in place, so that one file carries many mutants.

use weft_model::il::{Decoded, Op, OperandKind, RawBody};
use weft_model::{MethodId, Module, Table, Token, rows};

/// The first kinds of [`change`] are to an instruction; the rest are to the header and the handlers.
pub const CHANGES_OF_CODE: usize = 6;
const CHANGES: usize = 8;

pub struct Mutant {
    pub method: MethodId,
    pub kind: &'static str,
    pub description: String,
}

/// SplitMix64, so that a seed means the same with every version of every dependency.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ mixed >> 31) % limit as u64) as usize
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> Option<T> {
        (!items.is_empty()).then(|| items[self.below(items.len())])
    }
}

/// Methods with a body of their own. Static constructors are left out, because the JIT may run them.
pub fn candidates(module: &Module) -> Vec<MethodId> {
    let mut seen = std::collections::HashSet::new();
    let methods = module.rows::<rows::MethodDef>();
    let own = methods.filter(|(_, row)| {
        row.rva != 0 && seen.insert(row.rva) && !module.string_is(row.name, ".cctor")
    });
    own.map(|(id, _)| id).collect()
}

pub fn all(module: &Module, methods: &[MethodId], seed: u64) -> (Vec<u8>, Vec<Mutant>) {
    let (mut file, mut random) = (module.image.file().to_vec(), Random(seed));
    let mut mutants = Vec::new();
    for &method in methods {
        let body = module.raw_body(method).ok().flatten().expect("the method has a body");
        let start = body.bytes.as_ptr() as usize - module.image.file().as_ptr() as usize;
        let bytes = &mut file[start..][..body.bytes.len()];
        let instructions = body.instructions().count();
        let change = (0..20).find_map(|_| {
            let choice = (random.below(instructions), random.below(CHANGES));
            change(module, &body, bytes, choice, &mut random).filter(|_| bytes != body.bytes)
        });
        mutants.extend(change.map(|(kind, description)| Mutant { method, kind, description }));
    }
    (file, mutants)
}

/// Makes a change of that kind at that instruction, if it applies there.
pub fn change(
    module: &Module,
    body: &RawBody<'_>,
    bytes: &mut [u8],
    (index, kind): (usize, usize),
    random: &mut Random,
) -> Option<(&'static str, String)> {
    let instructions: Vec<Decoded<'_>> = body.instructions().flatten().collect();
    let Decoded { offset, end, written, instruction, .. } = instructions[index];
    let (header, rest) = bytes.split_at_mut(body.header_size);
    let (code, handlers) = rest.split_at_mut(body.code.len());
    let (start, end) = (offset as usize, end as usize);
    let operand = start + opcode(written).len();
    let (kind, detail) = match kind {
        0 | 1 => {
            let is_alike = |op: &Op| {
                *op != Op::Switch
                    && usize::from(op.operand().size()) == end - operand
                    && opcode(*op).len() == operand - start
            };
            let other =
                random.pick(&Op::ALL.iter().copied().filter(is_alike).collect::<Vec<_>>())?;
            code[start..operand].copy_from_slice(&opcode(other));
            ("another opcode", other.mnemonic().to_owned())
        }
        2 => {
            code[start..end].fill(0);
            ("instruction removed", String::new())
        }
        3 => {
            code[start..instructions.get(index + 1)?.end as usize].rotate_left(end - start);
            ("instructions swapped", String::new())
        }
        4 => {
            let tables = [
                instruction.token().table()?,
                Table::TypeRef,
                Table::MemberRef,
                Table::MethodDef,
                Table::Field,
            ];
            let table = tables[random.below(tables.len() * 2).saturating_sub(tables.len())];
            let token =
                Token::new(table, 1 + random.below(module.row_count(table) as usize + 1) as u32);
            (!instruction.token().is_null())
                .then(|| code[operand..end].copy_from_slice(&token.0.to_le_bytes()))?;
            ("another token", token.to_string())
        }
        5 => {
            let is_number = matches!(
                written.operand(),
                OperandKind::ShortTarget | OperandKind::Target | OperandKind::ShortVariable
            );
            let byte = code.get_mut(operand).filter(|_| is_number)?;
            *byte = byte.wrapping_add(random.below(17) as u8).wrapping_sub(8);
            ("another target or variable", byte.to_string())
        }
        6 => {
            let max_stack = header.get_mut(2)?;
            *max_stack = max_stack.checked_sub(1)?;
            ("smaller maxstack", String::new())
        }
        _ => {
            // After the padding and the section's header; the last four bytes of a clause are its type.
            let clauses =
                handlers.get_mut(body.code.len().next_multiple_of(4) - body.code.len() + 4..)?;
            let byte = clauses.get_mut(random.below(8))?;
            *byte = byte.wrapping_add(random.below(9) as u8).wrapping_sub(4);
            ("handler moved", byte.to_string())
        }
    };
    Some((kind, format!("{kind} {detail} at IL_{offset:04x} {}", written.mnemonic())))
}

fn opcode(op: Op) -> Vec<u8> {
    let bytes = op.encoding().to_be_bytes();
    bytes[usize::from(bytes[0] == 0)..].to_vec()
}
