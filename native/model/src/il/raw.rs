//! A method body as the file holds it (ECMA-335 II.25.4), read in place.

use weft_image::Cursor;

use super::opcode::{ESCAPE, Outline};
use super::{
    Handler, HandlerKind, Instruction, Label, Op, Operand, OperandKind, Span, SwitchTable,
};
use crate::{Error, Result, Token, UserString};

const FORMAT: u8 = 0x3;
pub(super) const TINY: u8 = 0x2;
pub(super) const TINY_MAX_STACK: u16 = 8;
pub(super) const FAT: u16 = 0x3;
pub(super) const FAT_HEADER_SIZE: usize = 12;
/// In a fat header.
pub(super) const LOCALS_OFFSET: usize = 8;
pub(super) const MORE_SECTIONS: u16 = 0x8;
pub(super) const INIT_LOCALS: u16 = 0x10;

pub(super) const SECTION_HANDLERS: u8 = 0x01;
pub(super) const SECTION_FAT: u8 = 0x40;
const SECTION_MORE: u8 = 0x80;
pub(super) const SMALL_CLAUSE_SIZE: usize = 12;
pub(super) const FAT_CLAUSE_SIZE: usize = 24;
pub(super) const CATCH: u32 = 0;
pub(super) const FILTER: u32 = 1;
pub(super) const FINALLY: u32 = 2;
pub(super) const FAULT: u32 = 4;

/// The high byte of an `ldstr` operand.
pub(super) const USER_STRING_TAG: u32 = 0x7000_0000;

pub(crate) fn literal_token(literal: UserString) -> Token {
    Token(USER_STRING_TAG | literal.0)
}

/// The text of an `ldstr`, if that is what [`RawBody::visit_tokens`] has found.
#[inline]
pub fn as_literal(token: Token) -> Option<UserString> {
    (token.0 & !Token::MAX_ROW == USER_STRING_TAG).then_some(UserString(token.row()))
}

#[derive(Debug, Clone, Copy)]
pub struct RawBody<'a> {
    /// Header, code and handlers.
    pub bytes: &'a [u8],
    pub header_size: usize,
    pub code: &'a [u8],
    pub max_stack: u16,
    /// A `StandAloneSig` in a valid body, or null.
    pub locals: Token,
    pub init_locals: bool,
    sections: &'a [u8],
}

impl<'a> RawBody<'a> {
    /// Reads the body at the start of `data`.
    #[inline]
    pub fn read(data: &'a [u8]) -> Result<Self> {
        let mut cursor = Cursor::new(data);
        let first = cursor.u8()?;
        let (flags, header_size, max_stack, size, locals) = match first & FORMAT {
            TINY => (0, 1, TINY_MAX_STACK, u32::from(first >> 2), 0),
            format if u16::from(format) == FAT => {
                let header_size = usize::from(cursor.u8()? >> 4) * 4;
                let fields =
                    (u16::from(first), header_size, cursor.u16()?, cursor.u32()?, cursor.u32()?);
                let extra = header_size.checked_sub(FAT_HEADER_SIZE);
                cursor.take(
                    extra.ok_or_else(|| Error::malformed("the body's header is too short"))?,
                )?;
                fields
            }
            _ => {
                return Err(Error::malformed(format!(
                    "0x{first:02X} does not start a method body"
                )));
            }
        };
        let code = cursor
            .take(size as usize)
            .map_err(|_| Error::malformed("the code runs past the end of its section"))?;

        let mut sections: &[u8] = &[];
        if flags & MORE_SECTIONS != 0 {
            cursor.align(4)?;
            let start = cursor.position();
            while read_section(&mut cursor)?.0 & SECTION_MORE != 0 {
                cursor.align(4)?;
            }
            sections = &data[start..cursor.position()];
        }
        let (bytes, init_locals) = (&data[..cursor.position()], flags & INIT_LOCALS != 0);
        Ok(Self {
            bytes,
            header_size,
            code,
            max_stack,
            locals: Token(locals),
            init_locals,
            sections,
        })
    }

    pub fn is_fat(&self) -> bool {
        self.header_size > 1
    }

    /// Whether these bytes start with a fat header, which a file has to align.
    #[inline]
    pub(crate) fn starts_fat(bytes: &[u8]) -> bool {
        bytes.first().is_some_and(|first| first & FORMAT != TINY)
    }

    pub fn instructions(&self) -> Instructions<'a> {
        Instructions { cursor: Cursor::new(self.code) }
    }

    pub fn instructions_from(&self, offset: usize) -> Instructions<'a> {
        let mut cursor = Cursor::new(self.code);
        cursor.take(offset).ok();
        Instructions { cursor }
    }

    /// The exception handlers. Their labels are IL offsets, not yet checked against the code.
    pub fn handlers(&self) -> Result<Vec<Handler>> {
        let mut handlers = Vec::new();
        self.add_handlers_to(&mut handlers).map(|()| handlers)
    }

    #[inline]
    pub(super) fn add_handlers_to(&self, handlers: &mut Vec<Handler>) -> Result<()> {
        self.visit_clauses(|handler, _| {
            handlers.push(handler);
            Ok(())
        })
    }

    /// Visits every token, string literals too, with its offset in [`bytes`](Self::bytes).
    #[inline]
    pub fn visit_tokens<E: From<Error>>(
        &self,
        mut visit: impl FnMut(usize, Token) -> Result<(), E>,
    ) -> Result<(), E> {
        if !self.locals.is_null() {
            visit(LOCALS_OFFSET, self.locals)?;
        }
        let (code, mut end) = (self.code, 0);
        while let Some(outline) = Outline::at(code, end) {
            let start = end;
            end += usize::from(outline.size);
            let is_literal = code[start] == Op::Ldstr.encoding() as u8;
            let operand = code.get(start..end).and_then(<[u8]>::last_chunk);
            match operand.map(|&bytes| Token(u32::from_le_bytes(bytes))) {
                Some(token) if outline.has_token || is_literal && as_literal(token).is_some() => {
                    visit(self.header_size + end - size_of::<Token>(), token)?;
                }
                // The decoder knows the size of a `switch`, and names a fault.
                _ if is_literal || end == start || end > code.len() => {
                    let decoded = self.instructions_from(start).next().transpose()?;
                    end = decoded.map_or(code.len(), |decoded| decoded.end as usize);
                }
                _ => {}
            }
        }
        self.visit_clauses(|handler, end| match handler.kind {
            HandlerKind::Catch(token) => visit(end - size_of::<Token>(), token),
            _ => Ok(()),
        })
    }

    /// Replaces every token in `copy`, which starts with this body's bytes.
    #[inline]
    pub fn map_tokens<E: From<Error>>(
        &self,
        copy: &mut [u8],
        mut map: impl FnMut(Token) -> Result<Token, E>,
    ) -> Result<(), E> {
        self.visit_tokens(|offset, token| {
            copy[offset..][..size_of::<Token>()].copy_from_slice(&map(token)?.0.to_le_bytes());
            Ok(())
        })
    }

    /// Visits each handler, with where its clause ends in `bytes`.
    #[inline]
    fn visit_clauses<E: From<Error>>(
        &self,
        mut visit: impl FnMut(Handler, usize) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut cursor = Cursor::new(self.sections);
        while !cursor.is_empty() {
            let (kind, clauses) = read_section(&mut cursor)?;
            if kind & SECTION_HANDLERS != 0 {
                let is_fat = kind & SECTION_FAT != 0;
                let size = if is_fat { FAT_CLAUSE_SIZE } else { SMALL_CLAUSE_SIZE };
                let mut end = self.bytes.len() - cursor.rest().len() - clauses.len();
                for clause in clauses.chunks_exact(size) {
                    end += size;
                    visit(read_clause(Cursor::new(clause), is_fat)?, end)?;
                }
            }
            if kind & SECTION_MORE != 0 {
                cursor.align(4)?;
            }
        }
        Ok(())
    }
}

fn read_section<'a>(cursor: &mut Cursor<'a>) -> Result<(u8, &'a [u8])> {
    let [kind, a, b, c] = cursor.array()?;
    let (size, clause_size) = match kind & SECTION_FAT {
        0 => (usize::from(a), SMALL_CLAUSE_SIZE),
        _ => (u32::from_le_bytes([a, b, c, 0]) as usize, FAT_CLAUSE_SIZE),
    };
    // Runtimes count clauses by division, and some compilers leave the header out of the size.
    let size = if kind & SECTION_HANDLERS != 0 {
        size - size % clause_size
    } else {
        size.saturating_sub(4)
    };
    Ok((kind, cursor.take(size)?))
}

fn read_clause(mut cursor: Cursor<'_>, is_fat: bool) -> Result<Handler> {
    let flags = if is_fat { cursor.u32()? } else { cursor.u16()?.into() };
    let mut span = || {
        let (start, length) = if is_fat {
            (cursor.u32()?, cursor.u32()?)
        } else {
            (cursor.u16()?.into(), cursor.u8()?.into())
        };
        Ok::<_, Error>(Span { start: Label(start), end: Label(start.saturating_add(length)) })
    };
    let (protected, handler) = (span()?, span()?);
    let kind = match (flags, cursor.u32()?) {
        (CATCH, token) => HandlerKind::Catch(Token(token)),
        (FILTER, start) => HandlerKind::Filter(Label(start)),
        (FINALLY, _) => HandlerKind::Finally,
        (FAULT, _) => HandlerKind::Fault,
        _ => return Err(Error::malformed(format!("{flags} is not a kind of exception handler"))),
    };
    Ok(Handler { kind, protected, handler })
}

/// An instruction where it stands. A label is an IL offset, not yet checked against the code.
#[derive(Debug, Clone, Copy)]
pub struct Decoded<'a> {
    pub offset: u32,
    /// The offset of the next instruction.
    pub end: u32,
    /// The form that the file uses.
    pub written: Op,
    pub instruction: Instruction,
    switch: &'a [[u8; 4]],
}

impl Decoded<'_> {
    /// An instruction that the code does not hold, in place of those at these offsets.
    #[inline]
    pub fn standing_for(offsets: std::ops::Range<u32>, op: Op, operand: Operand) -> Self {
        let instruction = Instruction { op, operand };
        Self { offset: offsets.start, end: offsets.end, written: op, instruction, switch: &[] }
    }

    /// Where a branch or a `switch` can go.
    #[inline]
    pub fn targets(&self) -> impl Iterator<Item = Label> {
        let single = match self.instruction.operand {
            Operand::Label(label) => Some(label),
            _ => None,
        };
        let cases = self
            .switch
            .iter()
            .map(|&distance| Label(self.end.wrapping_add(u32::from_le_bytes(distance))));
        single.into_iter().chain(cases)
    }
}

/// Ends after the first error.
#[derive(Debug, Clone)]
pub struct Instructions<'a> {
    cursor: Cursor<'a>,
}

impl<'a> Iterator for Instructions<'a> {
    type Item = Result<Decoded<'a>>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.cursor.is_empty() {
            return None;
        }
        let offset = self.cursor.position() as u32;
        Some(self.decode(offset).map_err(|error| {
            self.cursor = Cursor::new(&[]);
            error.within(format_args!("IL_{offset:04x}"))
        }))
    }
}

impl<'a> Instructions<'a> {
    #[inline(always)]
    fn decode(&mut self, offset: u32) -> Result<Decoded<'a>> {
        let cursor = &mut self.cursor;
        let encoding = match cursor.u8()? {
            ESCAPE => u16::from_be_bytes([ESCAPE, cursor.u8()?]),
            first => first.into(),
        };
        let written = Op::from_encoding(encoding)
            .ok_or_else(|| Error::malformed(format!("0x{encoding:02X} is not an opcode")))?;
        let target = |distance: i32, cursor: &Cursor<'_>| {
            Operand::Label(Label((cursor.position() as u32).wrapping_add_signed(distance)))
        };
        let mut switch: &[[u8; 4]] = &[];
        let operand = match written.operand() {
            OperandKind::None => Operand::None,
            OperandKind::Byte => Operand::Int(cursor.u8()?.into()),
            OperandKind::ShortInt => Operand::Int((cursor.u8()? as i8).into()),
            OperandKind::Int => Operand::Int(cursor.u32()? as i32),
            OperandKind::Long => Operand::Long(cursor.u64()? as i64),
            OperandKind::Single => Operand::Single(cursor.u32()?),
            OperandKind::Double => Operand::Double(cursor.u64()?),
            OperandKind::ShortVariable => Operand::Variable(cursor.u8()?.into()),
            OperandKind::Variable => Operand::Variable(cursor.u16()?),
            OperandKind::ShortTarget => target((cursor.u8()? as i8).into(), cursor),
            OperandKind::Target => target(cursor.u32()? as i32, cursor),
            OperandKind::Switch => {
                let count = cursor.u32()? as usize;
                switch = cursor.take(count.saturating_mul(4))?.as_chunks().0;
                Operand::Switch(SwitchTable(0))
            }
            OperandKind::String => {
                let token = Token(cursor.u32()?);
                let fault = || Error::malformed(format!("{token} is not a string literal"));
                Operand::String(as_literal(token).ok_or_else(fault)?)
            }
            OperandKind::Type
            | OperandKind::Field
            | OperandKind::Method
            | OperandKind::Signature
            | OperandKind::Member => Operand::Token(Token(cursor.u32()?)),
        };
        Ok(Decoded {
            offset,
            end: cursor.position() as u32,
            written,
            instruction: Instruction::new(written, operand),
            switch,
        })
    }
}
