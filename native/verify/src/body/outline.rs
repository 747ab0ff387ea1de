//! A body's instructions, and the rules that hold whether or not an instruction can be reached.

use std::ops::Range;

use weft_model::il::{
    Decoded, Flow, Handler, Instruction, Label, Op, Operand, OperandKind, RawBody,
};
use weft_model::{Module, Table, Token};

use super::kept::Kept;
use super::regions::Regions;
use crate::codes;
use crate::finding::{Problem, count};

/// A problem and the IL offset where it lies.
pub(super) type Located = (Option<u32>, Problem);

const NO_INSTRUCTION: u32 = u32::MAX;

/// Its buffers serve one body after another.
#[derive(Default)]
pub(super) struct Outline<'a> {
    pub instructions: Vec<Decoded<'a>>,
    /// By instruction: whether anything but the instruction before it leads there.
    pub is_join: Vec<bool>,
    /// The instructions that affect control or are bound to a place. The rest need no second look.
    pub notable: Vec<u32>,
    pub handlers: Vec<Handler>,
    pub regions: Regions,
    /// By offset, the end of the code included.
    indexes: Vec<u32>,
}

/// How many arguments and locals a method has.
#[derive(Clone, Copy)]
pub(super) struct Slots {
    pub arguments: usize,
    pub locals: usize,
}

impl<'a> Outline<'a> {
    pub fn clear(&mut self) {
        self.instructions.clear();
        self.indexes.clear();
        self.notable.clear();
    }

    /// The instruction that starts at an offset; their number for the end of the code.
    #[inline]
    pub fn index_of(&self, label: Label) -> Option<usize> {
        self.indexes
            .get(label.0 as usize)
            .filter(|&&index| index != NO_INSTRUCTION)
            .map(|&index| index as usize)
    }

    /// As [`Self::index_of`], but not for an instruction that stands behind a prefix.
    #[inline]
    pub fn boundary(&self, label: Label) -> Option<usize> {
        self.index_of(label).filter(|&index| {
            index == 0 || self.instructions[index - 1].instruction.op.flow() != Flow::Prefix
        })
    }

    pub fn read(
        &mut self,
        module: &Module,
        body: &RawBody<'a>,
        slots: Slots,
    ) -> Result<(), Located> {
        self.indexes.resize(body.code.len() + 1, NO_INSTRUCTION);
        let wrong_operand = self.decode(module, body, 0..body.code.len() as u32, slots)?;
        self.check_flow(wrong_operand)?;
        self.handlers = body
            .handlers()
            .map_err(|error| (None, Problem::new(codes::MALFORMED_BODY, error.to_string())))?;
        self.check_regions()
    }

    /// The same, with a verbatim `nop` and one way out in place of the kept code. Nothing can then lead into the middle
    /// of that. Returns the index of the `nop`.
    pub fn read_around(
        &mut self,
        module: &Module,
        body: &RawBody<'a>,
        slots: Slots,
        kept: &mut Kept,
    ) -> Result<usize, Located> {
        let Range { start, end } = kept.range;
        self.indexes.resize(body.code.len() + 1, NO_INSTRUCTION);
        let wrong_before = self.decode(module, body, 0..start, slots)?;
        let index = self.instructions.len();
        let exit = kept.exit.map_or((Op::Throw, Operand::None), |exit| (exit.op, exit.operand));
        let stand_ins = [(Op::Nop, Operand::Verbatim(start, end)), exit];
        self.instructions
            .extend(stand_ins.map(|(op, operand)| Decoded::standing_for(start..end, op, operand)));
        self.notable.push(index as u32 + 1);
        let wrong_after = self.decode(module, body, end..body.code.len() as u32, slots)?;
        self.check_flow(wrong_before.or(wrong_after))?;
        self.handlers = std::mem::take(&mut kept.handlers);
        self.check_regions().map(|()| index)
    }

    fn check_flow(&mut self, wrong_operand: Option<Located>) -> Result<(), Located> {
        self.is_join.clear();
        self.is_join.resize(self.instructions.len(), false);
        for at in 0..self.notable.len() {
            let index = self.notable[at] as usize;
            let offset = Some(self.instructions[index].offset);
            if wrong_operand.as_ref().is_some_and(|(wrong, _)| *wrong <= offset) {
                break;
            }
            self.check_control(index).map_err(|problem| (offset, problem))?;
        }
        wrong_operand.map_or(Ok(()), Err)?;
        match self.instructions.last() {
            Some(last) if !last.instruction.op.flow().falls_through() => Ok(()),
            last => {
                let problem =
                    Problem::new(codes::FALLS_OFF_END, "control runs past the end of the code");
                Err((last.map(|last| last.offset), problem))
            }
        }
    }

    /// Returns the first operand that names nothing.
    fn decode(
        &mut self,
        module: &Module,
        body: &RawBody<'a>,
        range: Range<u32>,
        slots: Slots,
    ) -> Result<Option<Located>, Located> {
        let mut wrong_operand = None;
        let (mut instructions, mut offset) =
            (body.instructions_from(range.start as usize), range.start);
        while offset < range.end
            && let Some(decoded) = instructions.next()
        {
            let decoded = decoded.map_err(|error| {
                let text = error.to_string();
                let text = text.strip_prefix(&format!("IL_{offset:04x}: ")).unwrap_or(&text);
                (Some(offset), Problem::new(codes::MALFORMED_BODY, text))
            })?;
            if let Err(problem) = check_operand(module, decoded.instruction, slots) {
                wrong_operand.get_or_insert((Some(decoded.offset), problem));
            }
            let (op, index) = (decoded.instruction.op, self.instructions.len() as u32);
            if !matches!(op.flow(), Flow::Next | Flow::Call) || op == Op::Localloc {
                self.notable.push(index);
            }
            self.indexes[decoded.offset as usize] = index;
            self.instructions.push(decoded);
            offset = decoded.end;
        }
        self.indexes[range.end as usize] = self.instructions.len() as u32;
        Ok(wrong_operand)
    }

    #[inline]
    fn check_control(&mut self, index: usize) -> Result<(), Problem> {
        let decoded = &self.instructions[index];
        for target in decoded.targets() {
            let target = self.boundary(target).filter(|&target| target < self.instructions.len());
            let target = target.ok_or_else(|| {
                Problem::new(codes::BAD_TARGET, "the target is not the start of an instruction")
            })?;
            self.is_join[target] = true;
        }
        match decoded.instruction.op.flow() {
            Flow::Prefix => check_prefix(&self.instructions[index..]),
            _ => Ok(()),
        }
    }
}

#[inline(always)]
fn check_operand(
    module: &Module,
    Instruction { op, operand }: Instruction,
    slots: Slots,
) -> Result<(), Problem> {
    match operand {
        Operand::Variable(number) => {
            let (available, noun) = match op {
                Op::Ldarg | Op::Ldarga | Op::Starg => (slots.arguments, "argument"),
                _ => (slots.locals, "local"),
            };
            if usize::from(number) < available {
                return Ok(());
            }
            let text = format!("the method has {}", count(available, noun));
            Err(Problem::new(codes::BAD_OPERAND, text))
        }
        Operand::Token(token) => check_token(module, op.operand(), token),
        Operand::String(literal) if module.user_string(literal).is_err() => {
            Err(Problem::new(codes::BAD_OPERAND, "the string literal does not exist"))
        }
        _ => Ok(()),
    }
}

#[inline]
pub(super) fn check_token(module: &Module, kind: OperandKind, token: Token) -> Result<(), Problem> {
    use Table::{
        Field, MemberRef, MethodDef, MethodSpec, StandAloneSig, TypeDef, TypeRef, TypeSpec,
    };
    let (tables, expected): (&[Table], _) = match kind {
        OperandKind::Type => (&[TypeDef, TypeRef, TypeSpec], "a type"),
        OperandKind::Field => (&[Field, MemberRef], "a field"),
        OperandKind::Method => (&[MethodDef, MemberRef, MethodSpec], "a method"),
        OperandKind::Signature => (&[StandAloneSig], "a signature"),
        _ => (
            &[TypeDef, TypeRef, TypeSpec, Field, MemberRef, MethodDef, MethodSpec],
            "a type, a field or a method",
        ),
    };
    if token.table().is_some_and(|table| tables.contains(&table)) && module.contains(token) {
        return Ok(());
    }
    Err(wrong_token(module, token, expected))
}

#[cold]
fn wrong_token(module: &Module, token: Token, expected: &str) -> Problem {
    let found = match token.table().filter(|_| module.contains(token)) {
        Some(table) => format!("a {table:?} row"),
        None => "a row that does not exist".to_owned(),
    };
    Problem::new(codes::BAD_OPERAND, "the token is wrong").contrast(expected, found)
}

/// `code` starts with the prefix (ECMA-335 III.2).
fn check_prefix(code: &[Decoded<'_>]) -> Result<(), Problem> {
    let refuse = |text: &str| Err(Problem::new(codes::BAD_PREFIX, text));
    let prefix = code[0].instruction;
    let mut following = code[1..].iter().map(|decoded| decoded.instruction.op);
    let Some(op) = following.find(|&op| op == prefix.op || op.flow() != Flow::Prefix) else {
        return refuse("no instruction follows the prefix");
    };
    let is_indirect = op.mnemonic().get(2..6) == Some("ind.")
        || matches!(op, Op::Ldfld | Op::Stfld | Op::Ldobj | Op::Stobj | Op::Initblk | Op::Cpblk);
    let applies = match prefix.op {
        Op::Tail => matches!(op, Op::Call | Op::Callvirt | Op::Calli),
        Op::Constrained => matches!(op, Op::Callvirt | Op::Call | Op::Ldftn),
        Op::Readonly => matches!(op, Op::Ldelema | Op::Call | Op::Callvirt),
        Op::Volatile => is_indirect || matches!(op, Op::Ldsfld | Op::Stsfld),
        Op::Unaligned if !matches!(prefix.operand, Operand::Int(1 | 2 | 4)) => {
            return refuse("the alignment is not 1, 2 or 4");
        }
        Op::Unaligned => is_indirect,
        _ => return refuse("the runtime does not implement this prefix"),
    };
    if !applies {
        return refuse(&format!("the prefix does not apply to {}", op.mnemonic()));
    }
    if prefix.op == Op::Tail && following.next() != Some(Op::Ret) {
        return refuse("ret does not follow the tail call");
    }
    Ok(())
}
