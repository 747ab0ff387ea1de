//! A position in IL text, and the rules that need no module: names, numbers, strings and bytes.

use std::borrow::Cow;

use weft_model::{Code, Diagnostic};

use crate::keywords::Keyword;
use crate::lexer::{Kind, Lexeme, scan};
use crate::{Result, Source, codes};

/// How much of an unexpected lexeme an error repeats.
const SHOWN: usize = 40;

/// A copy is a bookmark.
#[derive(Clone, Copy)]
pub struct Parser<'a> {
    pub source: &'a Source,
    pub next: Lexeme<'a>,
    /// Where the last lexeme that was taken ends.
    pub taken: usize,
}

/// What the keywords of a declaration say about its flags.
#[derive(Debug, Clone, Copy, Default)]
pub struct Flags {
    pub value: u32,
    /// The bits that the keywords decide.
    pub mask: u32,
}

impl Flags {
    pub fn over(self, earlier: impl Into<u32>) -> u32 {
        earlier.into() & !self.mask | self.value
    }

    pub fn set(&mut self, mask: u32, value: u32) {
        *self = Self { value: self.value & !mask | value, mask: self.mask | mask };
    }

    /// Whether `flags(n)` gave all bits, so that none may be implied.
    pub fn is_exact(self) -> bool {
        self.mask == u32::MAX
    }
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a Source, at: usize) -> Self {
        Self { source, next: scan(source.text(), at), taken: at }
    }

    pub fn at(&self) -> usize {
        self.next.at
    }

    pub fn take(&mut self) -> Lexeme<'a> {
        let taken = self.next;
        *self = Self::new(self.source, taken.end());
        taken
    }

    /// The position one lexeme on.
    pub fn ahead(&self) -> Self {
        Self::new(self.source, self.next.end())
    }

    pub fn is(&self, text: &str) -> bool {
        self.next.text == text
    }

    pub fn is_name(&self) -> bool {
        matches!(self.next.kind, Kind::Word | Kind::Name)
    }

    pub fn is_number(&self) -> bool {
        self.next.kind == Kind::Number
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let matches = self.is(text);
        if matches {
            self.take();
        }
        matches
    }

    /// Takes all of the lexemes in `phrase`, or none.
    pub fn eat_phrase(&mut self, phrase: &str) -> bool {
        if !phrase.starts_with(self.next.text) {
            return false;
        }
        let (mut after, mut wanted) = (*self, scan(phrase, 0));
        while wanted.kind != Kind::End {
            if !after.eat(wanted.text) {
                return false;
            }
            wanted = scan(phrase, wanted.end());
        }
        *self = after;
        true
    }

    /// Takes the longest phrase of the table that stands here.
    pub fn choice<T: Copy>(
        &mut self,
        table: impl IntoIterator<Item = (&'static str, T)>,
    ) -> Option<T> {
        let matches = table.into_iter().filter_map(|(phrase, value)| {
            let mut after = *self;
            after.eat_phrase(phrase).then_some((after, value))
        });
        let (after, value) = matches.max_by_key(|(after, _)| after.taken)?;
        *self = after;
        Some(value)
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("'{text}'"))) }
    }

    /// Fails if the declaration goes on where its rule has ended.
    pub fn expect_end(&self) -> Result<()> {
        match self.next.kind {
            Kind::Directive | Kind::End => Ok(()),
            _ if self.is("{") || self.is("}") => Ok(()),
            _ => Err(self.expected("the next declaration")),
        }
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Box<Diagnostic> {
        let text = self.next.text;
        let message = match self.next.kind {
            Kind::End => format!("Expected {what}, but the text ends."),
            Kind::Unclosed if text.starts_with('/') => "This comment has no '*/'.".to_owned(),
            Kind::Unclosed => "This quotation does not end on its line.".to_owned(),
            Kind::Directive if text.starts_with('#') || UNSUPPORTED.contains(&text) => {
                let message = format!("Weft does not assemble '{text}'. Remove it, or use ILAsm.");
                return self.error(codes::UNSUPPORTED, self.at(), &message);
            }
            _ => {
                let lower = text.to_lowercase();
                let is_keyword =
                    self.next.kind == Kind::Directive || crate::keywords::is_reserved(&lower);
                let hint = match text {
                    "“" | "”" | "‘" | "’" => " IL takes only straight quotes.",
                    _ if is_keyword && lower != text => " IL's keywords are lower case.",
                    _ => "",
                };
                let shown: String = text.chars().take(SHOWN).collect();
                format!("Expected {what}, but found '{}'.{hint}", shown.trim_matches('\''))
            }
        };
        self.error(codes::SYNTAX, self.at(), &message)
    }

    #[cold]
    pub fn error(&self, code: Code, at: usize, message: &str) -> Box<Diagnostic> {
        self.source.error(code, at, message)
    }

    pub fn within<T>(
        &mut self,
        open: &str,
        close: &str,
        rule: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.expect(open)?;
        let value = rule(self)?;
        self.expect(close).map(|()| value)
    }

    /// After an item of a list: whether another follows.
    pub fn continues(&mut self, close: &str) -> Result<bool> {
        if self.eat(",") {
            Ok(true)
        } else if self.eat(close) {
            Ok(false)
        } else {
            Err(self.expected(&format!("',' or '{close}'")))
        }
    }

    /// Passes over the bracket that opens here, up to and including its partner.
    pub fn skip_group(&mut self, open: &str, close: &str) -> Result<()> {
        let (start, mut depth) = (self.at(), 0usize);
        loop {
            match self.next.kind {
                Kind::End => {
                    let message = format!("This '{open}' has no '{close}'.");
                    return Err(self.error(codes::SYNTAX, start, &message));
                }
                Kind::Unclosed => return Err(self.expected(close)),
                Kind::Symbol if self.is(open) => depth += 1,
                Kind::Symbol if self.is(close) => depth = depth.saturating_sub(1),
                _ => {}
            }
            self.take();
            if depth == 0 {
                return Ok(());
            }
        }
    }

    /// Any number of the table's keywords, and `flags(n)`.
    pub fn flags(&mut self, table: &[Keyword], flags: &mut Flags) -> Result<()> {
        loop {
            if self.eat_phrase("flags(") {
                flags.set(u32::MAX, self.integer(32)? as u32);
                self.expect(")")?;
            } else if let Some(keyword) = self.choice(table.iter().map(|it| (it.text, it))) {
                flags.set(keyword.mask, keyword.value);
            } else {
                return Ok(());
            }
        }
    }

    /// A name with its dots, and where its last part starts if it has several.
    pub fn dotted_name(&mut self) -> Result<(Cow<'a, str>, Option<usize>)> {
        let (start, mut name, mut last_part) = (self.at(), Cow::Borrowed(""), None);
        loop {
            let (part, is_joined) = match self.next.kind {
                Kind::Word => {
                    let word = self.take().text;
                    let dot = word.rfind('.').filter(|&dot| dot > 0);
                    last_part = dot.map(|dot| name.len() + dot + 1).or(last_part);
                    (Cow::Borrowed(word), word.ends_with('.') && self.next.kind == Kind::Name)
                }
                Kind::Name => (self.quotation()?, false),
                _ => return Err(self.expected("a name")),
            };
            if name.is_empty() {
                name = part
            } else {
                name.to_mut().push_str(&part)
            }
            if self.eat(".") {
                name.to_mut().push('.');
                last_part = Some(name.len());
            } else if !is_joined {
                break;
            }
        }
        if name.contains('\0') {
            return Err(self.error(codes::SYNTAX, start, "A name cannot hold a NUL character."));
        }
        Ok((name, last_part))
    }

    pub fn name(&mut self) -> Result<Cow<'a, str>> {
        Ok(self.dotted_name()?.0)
    }

    /// Text in double quotes, whose pieces may be joined with `+`, or in single quotes.
    pub fn text(&mut self) -> Result<Cow<'a, str>> {
        let mut text = self.quotation()?;
        while self.eat("+") {
            text.to_mut().push_str(&self.quotation()?);
        }
        Ok(text)
    }

    pub fn is_text(&self) -> bool {
        matches!(self.next.kind, Kind::Text | Kind::Name)
    }

    fn quotation(&mut self) -> Result<Cow<'a, str>> {
        if !self.is_text() {
            return Err(self.expected("text in quotes"));
        }
        let lexeme = self.take();
        let mut rest = &lexeme.text[1..lexeme.text.len() - 1];
        if !rest.contains('\\') {
            return Ok(Cow::Borrowed(rest));
        }
        let mut text = String::with_capacity(rest.len());
        while let Some((plain, escaped)) = rest.split_once('\\') {
            text.push_str(plain);
            let (character, length) = match *escaped.as_bytes() {
                [b'\r' | b'\n', ..] => {
                    rest = escaped.trim_start();
                    continue;
                }
                [a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                    (char::from((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0')), 3)
                }
                [b'0', ..] => ('\0', 1),
                [same @ (b'\\' | b'"' | b'\'' | b'?'), ..] => (char::from(same), 1),
                _ => {
                    let known = ESCAPES.iter().find(|(letter, _)| escaped.starts_with(*letter));
                    let message =
                        "This backslash starts no escape. Write '\\\\' for a backslash itself.";
                    let at = lexeme.end() - escaped.len() - 2;
                    (known.ok_or_else(|| self.error(codes::SYNTAX, at, message))?.1, 1)
                }
            };
            text.push(character);
            rest = &escaped[length..];
        }
        Ok(Cow::Owned(text + rest))
    }

    fn whole_number(&self) -> Option<i128> {
        let digits = self.next.text.trim_start_matches('-');
        let magnitude = match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
            Some(hexadecimal) => u64::from_str_radix(hexadecimal, 16),
            None => digits.parse(),
        };
        let magnitude = i128::from(magnitude.ok().filter(|_| self.is_number())?);
        Some(if self.next.text.starts_with('-') { -magnitude } else { magnitude })
    }

    pub fn ranged(&mut self, least: i128, most: i128) -> Result<i128> {
        let value = self.whole_number().filter(|value| (least..=most).contains(value));
        let value = value
            .ok_or_else(|| self.expected(&format!("a whole number from {least} to {most}")))?;
        self.take();
        Ok(value)
    }

    pub fn u16(&mut self) -> Result<u16> {
        Ok(self.ranged(0, u16::MAX.into())? as u16)
    }

    /// A number that fits a signature's compressed integers.
    pub fn count(&mut self) -> Result<u32> {
        Ok(self.ranged(0, MAX_COMPRESSED.into())? as u32)
    }

    /// The bits of a signed or unsigned integer of that width.
    pub fn integer(&mut self, bits: u32) -> Result<u64> {
        // ILDasm writes a negative byte with all 32 of its bits.
        let extended =
            self.whole_number().filter(|_| bits < 32 && self.next.text.starts_with("0x"));
        let value =
            match extended.filter(|value| value >> (bits - 1) == u32::MAX as i128 >> (bits - 1)) {
                Some(value) => self.ranged(value, value)?,
                None => self.ranged(-(1 << (bits - 1)), (1 << bits) - 1)?,
            };
        Ok(value as u64 & u64::MAX >> (64 - bits))
    }

    /// The float in `float64(…)`, where ILAsm takes a whole number for the bits themselves. In a patch it must be
    /// hexadecimal for that, as disassemblers write it, so that a number from an enhancer stays its value.
    pub fn float_or_bits(&mut self, bits: u32, is_patch: bool) -> Result<u64> {
        let is_bits = !is_patch || self.next.text.contains(['x', 'X']);
        match self.whole_number() {
            Some(_) if is_bits => self.integer(bits),
            _ => self.float(bits, is_patch),
        }
    }

    /// The bits of a float of that width.
    pub fn float(&mut self, bits: u32, is_patch: bool) -> Result<u64> {
        let start = *self;
        let round = |value: f64| match bits {
            32 if value.is_finite() && (value as f32).is_infinite() => {
                Err(start.expected("a number that fits float32"))
            }
            32 => Ok((value as f32).to_bits().into()),
            _ => Ok(value.to_bits()),
        };
        if self.is("(") {
            let at = self.at();
            let bytes = self.bytes()?;
            if bytes.len() as u32 != bits / 8 {
                return Err(self.error(
                    codes::SYNTAX,
                    at,
                    &format!("Expected {} bytes.", bits / 8),
                ));
            }
            return Ok(bytes.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte)));
        }
        if let Some(width) = self.choice([("float32", 32), ("float64", 64)]) {
            let value = self.within("(", ")", |parser| match parser.is_number() {
                true => parser.float_or_bits(width, is_patch),
                false => Err(parser.expected("a number")),
            })?;
            return match width {
                _ if width == bits => Ok(value),
                32 => round(f32::from_bits(value as u32).into()),
                _ => round(f64::from_bits(value)),
            };
        }
        let text = if self.is_number() { self.next.text } else { "" };
        // Parsing a float32 by way of a float64 would round twice.
        let value = if bits == 32 { text.parse::<f32>().map(f64::from) } else { text.parse() };
        let value = value.ok().or(self.whole_number().map(|value| value as f64));
        let value = value.ok_or_else(|| self.expected("a number"))?;
        if value.is_infinite() {
            return Err(self.expected(&format!("a number that fits float{bits}")));
        }
        self.take();
        round(value)
    }

    /// Hexadecimal bytes in parentheses.
    pub fn bytes(&mut self) -> Result<Vec<u8>> {
        self.expect("(")?;
        self.bytes_until(")")
    }

    pub fn bytes_until(&mut self, close: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        while !self.eat(close) {
            let byte = u8::from_str_radix(self.next.text, 16);
            bytes.push(
                byte.map_err(|_| self.expected(&format!("a hexadecimal byte or '{close}'")))?,
            );
            self.take();
        }
        Ok(bytes)
    }

    /// Text, or `bytearray` with its UTF-16 units.
    pub fn utf16(&mut self) -> Result<Vec<u16>> {
        if !self.eat("bytearray") {
            return Ok(self.text()?.encode_utf16().collect());
        }
        let unit = |pair: &[u8]| u16::from_le_bytes([pair[0], pair.get(1).copied().unwrap_or(0)]);
        Ok(self.bytes()?.chunks(2).map(unit).collect())
    }
}

pub const MAX_COMPRESSED: u32 = 0x1FFF_FFFF;

pub const ESCAPES: [(char, char); 7] = [
    ('t', '\t'),
    ('n', '\n'),
    ('r', '\r'),
    ('a', '\x07'),
    ('b', '\x08'),
    ('f', '\x0C'),
    ('v', '\x0B'),
];

/// Directives of ILAsm for native exports, raw code and aliases.
const UNSUPPORTED: [&str; 7] =
    [".vtfixup", ".vtable", ".vtentry", ".export", ".emitbyte", ".typedef", ".manifestres"];
